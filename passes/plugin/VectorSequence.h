// Recognises vectors whose lanes form an arithmetic sequence.
#ifndef PAYOFF_VECTORSEQUENCE_H
#define PAYOFF_VECTORSEQUENCE_H

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace payoff {

/// How a narrow lane is read as 64 bits.
enum class Widening : uint8_t {
  /// Only the lane's own bits matter, so its arithmetic may wrap.
  Wrapping,
  Signed,
  Unsigned,
};

/// `Factor` times the widened lanes of `Source`. A scalar counts as the same in every lane.
struct LaneTerm {
  llvm::Value *Source;
  Widening How;
  uint64_t Factor;
};

/// Says that lane `i` of a sum of terms is `start + i * step` modulo 2^64, unless it is poison.
class LaneSequence {
public:
  static std::optional<LaneSequence> of(llvm::ArrayRef<LaneTerm> Terms, uint64_t Addend = 0);

  [[nodiscard]] uint64_t step() const { return Step; }

  /// Computes the start as an `i64`. It is built afresh, without overflow flags, because the real
  /// lane 0 may be poison when it is masked off.
  llvm::Value *emitStart(llvm::IRBuilderBase &Builder) const;

private:
  llvm::SmallVector<LaneTerm, 4> Terms;
  uint64_t Addend = 0;
  uint64_t Step = 0;
};

/// A vector of pointers that lie a constant number of bytes apart.
class AddressSequence {
public:
  static std::optional<AddressSequence> of(llvm::Value *Pointers, const llvm::DataLayout &DL);

  [[nodiscard]] bool hasStep(uint64_t Bytes) const;

  llvm::Value *emitStart(llvm::IRBuilderBase &Builder) const;

private:
  llvm::Value *Base = nullptr;
  llvm::IntegerType *IndexType = nullptr;
  LaneSequence Offsets;
};

} // namespace payoff

#endif
