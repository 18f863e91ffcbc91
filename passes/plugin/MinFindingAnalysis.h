// Finds loads through a loop's "best so far" index, and proves which a phi can replace.
#ifndef PAYOFF_MINFINDINGANALYSIS_H
#define PAYOFF_MINFINDINGANALYSIS_H

#include "LoopContext.h"
#include "Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace payoff {

/// An index, and the select or the end of the block at which it becomes the best.
using IndexChoice = std::pair<llvm::Value *, llvm::Instruction *>;

/// How the register comes to hold the best element by the time that the loop reads it.
enum class Carrying : uint8_t {
  /// It is loaded before the loop, and each new best brings its own.
  Eager,
  /// A new best brings its own, but for values such as -1 or null, at which the loop never reads.
  Guarded,
  /// A flag says whether the register holds it, and the reload runs when it does not.
  Lazy,
};

/// On a reload that `Lazy` has left, so that a second run of the pass leaves it too.
constexpr llvm::StringLiteral FallbackMark = "payoff.fallback";

struct MinFindingCandidate {
  llvm::Loop *L = nullptr;
  /// The header phi that an iteration either keeps or replaces. It may be a pointer.
  llvm::PHINode *Best = nullptr;
  llvm::LoadInst *Reload = nullptr;
  /// What computes the reload's address from `Best`, operands first.
  llvm::SmallSetVector<llvm::Instruction *, 4> AddressSteps;
  /// For each new best index, the loads that may have read its element earlier in the iteration.
  /// Unless the carrying is `Lazy`, that is one load that must have, or none for a guarded value.
  llvm::SmallMapVector<IndexChoice, llvm::SmallVector<llvm::LoadInst *, 1>, 2> Elements;
  Carrying How = Carrying::Eager;
  /// The elements are not in arrays that are known before the loop, as in a linked list.
  bool BaseVaries = false;
  LoopFeatures Features;
  /// Why the reload must stay, if it must.
  std::optional<Decision> Obstacle;
};

std::vector<MinFindingCandidate> findMinFindingCandidates(LoopContext &Context);

} // namespace payoff

#endif
