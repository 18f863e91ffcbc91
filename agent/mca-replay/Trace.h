// The stretches that agent/qemu-plugin/trace.c writes.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace payoff {

/// Takes the next hexadecimal number off a line.
inline uint64_t takeNumber(llvm::StringRef &Line) {
  uint64_t Number = 0;
  Line = Line.ltrim(' ');
  if (Line.consumeInteger(16, Number))
    Line = "";
  return Number;
}

struct Access {
  uint64_t Address, Size;
  bool Stores;

  uint64_t end() const { return Address + Size; }
};

/// One execution of an instruction.
struct Step {
  uint64_t Address;
  bool Jumped, Mispredicted;
  /// RISC-V's `vtype` and `vl`, where they are known.
  std::optional<unsigned> VectorType, VectorLength;
  llvm::SmallVector<Access, 2> Accesses;

  explicit Step(llvm::StringRef Line) {
    auto TakeIfKnown = [&]() -> std::optional<unsigned> {
      unsigned Value = takeNumber(Line);
      return Value == 0xffff ? std::nullopt : std::optional(Value);
    };
    Address = takeNumber(Line);
    uint64_t Flags = takeNumber(Line);
    Jumped = Flags & 1;
    Mispredicted = Flags & 2;
    VectorType = TakeIfKnown();
    VectorLength = TakeIfKnown();
    while (!Line.empty())
      Accesses.push_back({takeNumber(Line), takeNumber(Line), takeNumber(Line) != 0});
  }
};

} // namespace payoff
