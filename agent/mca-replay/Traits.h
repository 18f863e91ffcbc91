// What a core does that its scheduling model does not say.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace payoff {

struct Traits {
  /// A whole integer that is stored and loaded again is passed on as if it were in a register.
  bool RenamesMemory = false;
  /// So is one that another instruction takes as an operand, and an update of any size.
  bool RenamesOperands = false;
  /// The cycles from an integer's store until a load of it may issue, if it is not renamed.
  unsigned ForwardDelay = 1;
  /// Two integer stores in a row to one cache line are written together.
  bool PairsStores = false;
  /// The cycles that a value takes to leave the vector unit, and to enter it.
  unsigned VectorExit = 0, VectorEntry = 0;
  /// No vector instruction but a move gives its result in fewer cycles.
  unsigned LeastVectorLatency = 0;
  /// It keeps to the best schedule less well as its front end fills, so work that hides behind a
  /// bottleneck still costs a little.
  bool Crowds = false;
  /// A scalar store issues without waiting for its data.
  bool StoresLate = false;
  /// The cycles for which nothing issues after a `vsetvli` that may change `vl`.
  unsigned LengthStall = 0;
  /// The bits in a vector register, if a vector instruction works only as far as `vl`.
  std::optional<unsigned> StopsAtLength;

  /// False if the word names no trait.
  bool add(llvm::StringRef Word) {
    auto [Name, Value] = Word.split('=');
    auto Read = [Value = Value](unsigned &Number) { return !Value.getAsInteger(10, Number); };
    if (Name == "renames-memory")
      return RenamesMemory = true;
    if (Name == "renames-operands")
      return RenamesOperands = true;
    if (Name == "least-vector-latency")
      return Read(LeastVectorLatency);
    if (Name == "forward-delay")
      return Read(ForwardDelay);
    if (Name == "pairs-stores")
      return PairsStores = true;
    if (Name == "vector-exit")
      return Read(VectorExit);
    if (Name == "vector-entry")
      return Read(VectorEntry);
    if (Name == "crowds")
      return Crowds = true;
    if (Name == "stores-late")
      return StoresLate = true;
    if (Name == "length-stall")
      return Read(LengthStall);
    return Name == "stops-at-length" && Read(StopsAtLength.emplace());
  }
};

} // namespace payoff
