// Finds the invariant addresses of a loop and proves which may live in a register.
#ifndef PAYOFF_PROMOTIONANALYSIS_H
#define PAYOFF_PROMOTIONANALYSIS_H

#include "GuardedAccess.h"
#include "LoopContext.h"
#include "Remarks.h"

namespace payoff {

/// Every load and store of one invariant address in one loop.
struct PromotionCandidate {
  llvm::Loop *L = nullptr;
  /// In program order within each block.
  llvm::SmallVector<llvm::Instruction *, 4> Accesses;
  /// If the accesses are all `*p = *p op x` with one associative and commutative `op`, those
  /// operations. Otherwise empty.
  llvm::SmallVector<llvm::Instruction *, 2> Updates;
  LoopFeatures Features;
  /// Why the address must stay in memory, if it must.
  std::optional<Decision> Obstacle;

  llvm::Value *address() const { return llvm::getLoadStorePointerOperand(Accesses.front()); }
  llvm::Type *type() const { return llvm::getLoadStoreType(Accesses.front()); }
  bool hasLoad() const { return llvm::any_of(Accesses, llvm::IsaPred<llvm::LoadInst>); }
  bool hasStore() const { return llvm::any_of(Accesses, llvm::IsaPred<llvm::StoreInst>); }
};

/// Outer loops come first, and an access is promotable in one candidate at most.
std::vector<PromotionCandidate> findPromotionCandidates(LoopContext &Context, GuardLowering How);

/// The binary opcode that merges two partial results of `Update`. A difference is a sum.
unsigned mergingOpcode(const llvm::Instruction &Update);

} // namespace payoff

#endif
