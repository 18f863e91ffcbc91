#include "EvlForms.h"
#include "EvlLanes.h"
#include "VectorWorklist.h"

#include "llvm/Analysis/TargetTransformInfo.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision MadeSplice{"Spliced", "made a reverse a splice and a full reverse"};
constexpr Decision SpliceTypeNotLegal{"IllegalType",
                                      "the vector is not one the target holds in registers"};

/// Moves the first `Evl` lanes of `Vector` to its far end.
Value *slideToEnd(IRBuilderBase &Builder, Value *Vector, Value *Evl) {
  ElementCount Count = cast<VectorType>(Vector->getType())->getElementCount();
  Value *Length = Builder.CreateElementCount(Evl->getType(), Count);
  if (Length == Evl)
    return Vector;
  // A splice that takes nothing from its first operand is undefined, so a full vector takes one
  // lane and then ignores the result.
  Value *Gap = Builder.CreateBinaryIntrinsic(Intrinsic::umax, Builder.CreateSub(Length, Evl),
                                             Builder.getInt32(1));
  Value *Slid = Builder.CreateIntrinsic(
      Intrinsic::experimental_vp_splice, {Vector->getType()},
      {Vector, Vector, Builder.getInt32(0), Builder.getAllOnesMask(Count), Gap, Length});
  // A merge of no lanes or all of them is cheaper than a select, which needs a mask built for it.
  Value *Taken =
      Builder.CreateSelect(Builder.CreateICmpEQ(Evl, Length), Builder.getInt32(0), Length);
  return Builder.CreateIntrinsic(Intrinsic::vp_merge, {Vector->getType()},
                                 {Builder.getAllOnesMask(Count), Slid, Vector, Taken});
}

} // namespace

bool useSplicedReverses(Function &F, const TargetTransformInfo &TTI, const VectorRemarks &Remarks) {
  return visitSurvivors(F, [&](Instruction &I) {
    VPIntrinsic *Reverse = asEvlReverse(&I);
    if (!Reverse)
      return false;
    if (!TTI.isTypeLegal(Reverse->getType())) {
      Remarks.declined(SpliceTypeNotLegal, I);
      return false;
    }
    Remarks.fired(MadeSplice, I);
    IRBuilder<> Builder(Reverse);
    Value *Slid = slideToEnd(Builder, Reverse->getArgOperand(0), Reverse->getVectorLengthParam());
    Reverse->replaceAllUsesWith(Builder.CreateVectorReverse(Slid));
    Reverse->eraseFromParent();
    return true;
  });
}

} // namespace payoff
