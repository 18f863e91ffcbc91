// Visiting instructions while rewrites delete them.
#ifndef PAYOFF_VECTORWORKLIST_H
#define PAYOFF_VECTORWORKLIST_H

#include "llvm/IR/Function.h"
#include "llvm/IR/ValueHandle.h"

namespace payoff {

/// Calls `Visit` on each instruction that is in `F` now, can be reached, and still exists when its
/// turn comes. Definitions come before their uses. Returns whether any call returned true.
bool visitSurvivors(llvm::Function &F, llvm::function_ref<bool(llvm::Instruction &)> Visit);

/// Deletes those of `Candidates` that nothing uses any more, and whatever only they used.
void deleteIfUnused(llvm::ArrayRef<llvm::WeakVH> Candidates);

/// The operands of `I`, for `deleteIfUnused` once it has been rewritten.
llvm::SmallVector<llvm::WeakVH> watchOperands(llvm::Instruction &I);

} // namespace payoff

#endif
