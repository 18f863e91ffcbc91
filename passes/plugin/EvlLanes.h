// Making, finding and removing reverses of the first EVL lanes.
#ifndef PAYOFF_EVLLANES_H
#define PAYOFF_EVLLANES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace payoff {

/// `V` if it is a `vp.reverse`, or null.
llvm::VPIntrinsic *asEvlReverse(llvm::Value *V);

/// `V` if it is a `vp.reverse` of exactly `Evl` lanes, or null.
llvm::VPIntrinsic *asEvlReverse(llvm::Value *V, const llvm::Value *Evl);

/// `V` if it is a `vp.merge` that takes a splat for its unselected lanes and all from `Evl` on.
llvm::VPIntrinsic *asMergeWithSplat(llvm::Value *V, const llvm::Value *Evl);

/// Whether `U` is the vector that a `vp.reverse` of `Evl` lanes reverses.
bool isReversedBy(const llvm::Use &U, const llvm::Value *Evl);

/// Whether `V` is a scalar, or a vector whose first `Evl` lanes are all alike.
bool readsTheSameReversed(llvm::Value *V, const llvm::Value *Evl);

/// `V` with its first `Evl` lanes reversed. Emits a `vp.reverse` only if there is no other way.
llvm::Value *reversedLanes(llvm::IRBuilderBase &Builder, llvm::Value *V, llvm::Value *Evl);

/// Replaces `Old` by the reverse of `Mirror`, which must dominate it, and erases it. A reverse of
/// `Old` becomes `Mirror` itself. The lanes of `Old` from `Evl` on turn into poison.
void replaceWithReverseOf(llvm::Instruction &Old, llvm::Value *Mirror, llvm::Value *Evl);

} // namespace payoff

#endif
