#include "OpaqueMask.h"

#include "VectorAccess.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace payoff {

static bool mayBeMiscompiled(const VectorAccess &Access, const TargetTransformInfo &TTI) {
  if (Access.Stored || Access.Shape != VectorAccess::Layout::Contiguous ||
      !isa<FixedVectorType>(Access.DataType) ||
      !Triple(Access.Call->getModule()->getTargetTriple()).isX86())
    return false;
  bool HasAvx512 =
      TTI.isTypeLegal(FixedVectorType::get(Type::getInt1Ty(Access.Call->getContext()), 8));
  // AVX cannot mask elements of other sizes, so those loads become scalar before the back end.
  return !HasAvx512 && (Access.elementSize() == 4U || Access.elementSize() == 8U);
}

/// The back end would otherwise add the length to the mask, outside the fence.
static void moveLengthIntoMask(IRBuilderBase &Builder, const VectorAccess &Load) {
  ElementCount Lanes = Load.DataType->getElementCount();
  Value *Numbers = Builder.CreateStepVector(VectorType::get(Load.Evl->getType(), Lanes));
  Value *Below = Builder.CreateICmpULT(Numbers, Builder.CreateVectorSplat(Lanes, Load.Evl));
  Load.Mask->set(Builder.CreateLogicalAnd(Below, Load.Mask->get()));
  cast<VPIntrinsic>(Load.Call)->setVectorLengthParam(Builder.getInt32(Lanes.getFixedValue()));
}

void hideMaskIfMiscompiled(Instruction &I, const TargetTransformInfo &TTI) {
  std::optional<VectorAccess> Load = VectorAccess::of(I);
  if (!Load || !mayBeMiscompiled(*Load, TTI))
    return;
  IRBuilder<> Builder(&I);
  if (Load->Evl)
    moveLengthIntoMask(Builder, *Load);

  // The fence takes only floating-point types.
  auto *Floats = VectorType::get(
      Load->elementSize() == 4U ? Builder.getFloatTy() : Builder.getDoubleTy(), Load->DataType);
  VectorType *Integers = VectorType::getInteger(Floats);
  Value *Signs = Builder.CreateBitCast(Builder.CreateSExt(Load->Mask->get(), Integers), Floats);
  Value *Hidden = Builder.CreateBitCast(Builder.CreateArithmeticFence(Signs, Floats), Integers);
  Load->Mask->set(Builder.CreateIsNeg(Hidden));
}

} // namespace payoff
