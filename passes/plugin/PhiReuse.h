// Removes new loop phis that only repeat what the loop already carries.
#ifndef PAYOFF_PHIREUSE_H
#define PAYOFF_PHIREUSE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/Instructions.h"

namespace payoff {

/// Replaces each other phi of `Header` that always equals one of the `Existing`. `Unset`, which may
/// be null, is a starting value that is never observed and so counts as equal to anything.
void reuseExistingPhis(llvm::BasicBlock &Header, llvm::ArrayRef<llvm::PHINode *> Existing,
                       const llvm::Value *Unset);

} // namespace payoff

#endif
