// Finds loads through a loop's "best so far" index, and proves which a phi can replace.
#ifndef PAYOFF_MINFINDINGANALYSIS_H
#define PAYOFF_MINFINDINGANALYSIS_H

#include "LoopContext.h"
#include "Remarks.h"

#include "llvm/ADT/SetVector.h"

namespace payoff {

/// An index, and the select or the end of the block at which it becomes the best.
using IndexChoice = std::pair<llvm::Value *, llvm::Instruction *>;

struct MinFindingCandidate {
  llvm::Loop *L = nullptr;
  /// The header phi that an iteration either keeps or replaces. It may be a pointer.
  llvm::PHINode *Best = nullptr;
  llvm::LoadInst *Reload = nullptr;
  /// What computes the reload's address from `Best`, operands first.
  llvm::SmallSetVector<llvm::Instruction *, 4> AddressSteps;
  /// For each new best index, the load that has already read its element.
  llvm::SmallDenseMap<IndexChoice, llvm::LoadInst *> Elements;
  LoopFeatures Features;
  /// Why the reload must stay, if it must.
  std::optional<Decision> Obstacle;
};

std::vector<MinFindingCandidate> findMinFindingCandidates(LoopContext &Context);

} // namespace payoff

#endif
