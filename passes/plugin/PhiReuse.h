// Phi reuse removes the new phis of a loop that only repeat what the loop already carries.
// Promotion makes such phis when two addresses are stored under one condition, and when LICM has
// already hoisted an address's load. The vectorizer does not see through the duplicates.
//
//   loop:                                  loop:
//     %a = phi [false, %pre], [%a2, ...]     %a = phi [false, %pre], [%a2, ...]
//     %b = phi [false, %pre], [%b2, ...] =>  %a2 = or %a, %c
//     %a2 = or %a, %c                        ; %a and %a2 stand in for %b and %b2
//     %b2 = or %b, %c
//
// Each new header phi is compared with each existing one. The pair is assumed equal while their
// incoming values are compared in the same way, through other phis and through bitwise operations.
//
// The rewrite is legal by induction over the execution: the two cycles start equal, and each step
// applies the same operation to equal operands in the same block. An old instruction must come
// before the one that it replaces, and must have no flag that could make it poison.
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
