#include "EvlLanes.h"

#include "VectorLanes.h"

using namespace llvm;

namespace payoff {

VPIntrinsic *asEvlReverse(Value *V) {
  auto *Call = dyn_cast_or_null<VPIntrinsic>(V);
  return Call && Call->getIntrinsicID() == Intrinsic::experimental_vp_reverse ? Call : nullptr;
}

VPIntrinsic *asEvlReverse(Value *V, const Value *Evl) {
  VPIntrinsic *Reverse = asEvlReverse(V);
  return Reverse && Reverse->getVectorLengthParam() == Evl ? Reverse : nullptr;
}

VPIntrinsic *asMergeWithSplat(Value *V, const Value *Evl) {
  auto *Merge = dyn_cast<VPIntrinsic>(V);
  bool Matches = Merge && Merge->getIntrinsicID() == Intrinsic::vp_merge &&
                 Merge->getVectorLengthParam() == Evl && scalarOfSplat(Merge->getArgOperand(2));
  return Matches ? Merge : nullptr;
}

bool isReversedBy(const Use &U, const Value *Evl) {
  return U.getOperandNo() == 0 && asEvlReverse(U.getUser(), Evl);
}

bool readsTheSameReversed(Value *V, const Value *Evl) {
  if (!V->getType()->isVectorTy() || scalarOfSplat(V))
    return true;
  VPIntrinsic *Merge = asMergeWithSplat(V, Evl);
  return Merge && scalarOfSplat(Merge->getArgOperand(0)) && scalarOfSplat(Merge->getArgOperand(1));
}

Value *reversedLanes(IRBuilderBase &Builder, Value *V, Value *Evl) {
  if (readsTheSameReversed(V, Evl))
    return V;
  // Whatever mask the reverse has only adds poison, which any value may replace.
  if (VPIntrinsic *Reverse = asEvlReverse(V, Evl))
    return Reverse->getArgOperand(0);
  Value *AllLanes = Builder.getAllOnesMask(cast<VectorType>(V->getType())->getElementCount());
  return Builder.CreateIntrinsic(Intrinsic::experimental_vp_reverse, {V->getType()},
                                 {V, AllLanes, Evl});
}

void replaceWithReverseOf(Instruction &Old, Value *Mirror, Value *Evl) {
  SmallVector<Instruction *> Reverses;
  for (Use &U : Old.uses())
    if (isReversedBy(U, Evl))
      Reverses.push_back(cast<Instruction>(U.getUser()));
  for (Instruction *Reverse : Reverses) {
    Reverse->replaceAllUsesWith(Mirror);
    Reverse->eraseFromParent();
  }
  if (!Old.use_empty()) {
    IRBuilder<> Builder(&Old);
    Old.replaceAllUsesWith(reversedLanes(Builder, Mirror, Evl));
  }
  Old.eraseFromParent();
}

} // namespace payoff
