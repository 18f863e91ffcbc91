#include "VectorAccess.h"

#include "VectorLanes.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DataLayout.h"

using namespace llvm;

namespace payoff {
namespace {

std::optional<VectorAccess::Layout> layoutOfIntrinsic(Intrinsic::ID Id) {
  switch (Id) {
  case Intrinsic::masked_gather:
  case Intrinsic::masked_scatter:
  case Intrinsic::vp_gather:
  case Intrinsic::vp_scatter:
    return VectorAccess::Layout::Scattered;
  case Intrinsic::masked_load:
  case Intrinsic::masked_store:
  case Intrinsic::vp_load:
  case Intrinsic::vp_store:
    return VectorAccess::Layout::Contiguous;
  case Intrinsic::masked_expandload:
  case Intrinsic::masked_compressstore:
    return VectorAccess::Layout::Packed;
  default:
    return std::nullopt;
  }
}

Align alignmentOfAccess(const VectorAccess &Access) {
  unsigned AddressIndex = Access.Address->getOperandNo();
  MaybeAlign Stated = Access.Call->getParamAlign(AddressIndex);
  if (Access.Evl) {
    bool Scattered = Access.Shape == VectorAccess::Layout::Scattered;
    Type *Unit = Scattered ? Access.elementType() : Access.DataType;
    return Stated.value_or(Access.Call->getDataLayout().getABITypeAlign(Unit));
  }
#if LLVM_VERSION_MAJOR < 22
  if (Access.Shape != VectorAccess::Layout::Packed)
    Stated = cast<ConstantInt>(Access.Call->getArgOperand(AddressIndex + 1))->getMaybeAlignValue();
#endif
  return Stated.valueOrOne();
}

} // namespace

std::optional<VectorAccess> VectorAccess::of(Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  std::optional<Layout> Shape = Call ? layoutOfIntrinsic(Call->getIntrinsicID()) : std::nullopt;
  if (!Shape)
    return std::nullopt;

  VectorAccess Access;
  Access.Call = Call;
  Access.Shape = *Shape;
  bool IsStore = Call->getType()->isVoidTy();
  if (IsStore)
    Access.Stored = &Call->getArgOperandUse(0);
  Access.DataType = cast<VectorType>(IsStore ? Access.Stored->get()->getType() : Call->getType());
  Access.Address = &Call->getArgOperandUse(IsStore ? 1 : 0);

  // Counted from the end, because the alignment stopped being an operand in LLVM 22.
  unsigned Last = Call->arg_size() - 1;
  if (isa<VPIntrinsic>(Call))
    Access.Evl = Call->getArgOperand(Last--);
  else if (!IsStore)
    Access.PassThru = &Call->getArgOperandUse(Last--);
  Access.Mask = &Call->getArgOperandUse(Last);
  Access.Alignment = alignmentOfAccess(Access);
  return Access;
}

std::optional<uint64_t> VectorAccess::elementSize() const {
  const DataLayout &DL = Call->getDataLayout();
  if (DL.getTypeSizeInBits(elementType()) != DL.getTypeAllocSizeInBits(elementType()))
    return std::nullopt;
  return DL.getTypeAllocSize(elementType()).getFixedValue();
}

APInt VectorAccess::possiblyActiveLanes() const {
  APInt Lanes = possiblyTrueLanes(Mask->get());
  unsigned Width = Lanes.getBitWidth();
  if (auto *Known = dyn_cast_or_null<ConstantInt>(Evl))
    Lanes &= APInt::getLowBitsSet(Width, Known->getLimitedValue(Width));
  return Lanes;
}

APInt VectorAccess::certainlyActiveLanes() const {
  APInt Lanes = certainlyTrueLanes(Mask->get());
  if (auto *Known = dyn_cast_or_null<ConstantInt>(Evl))
    Lanes &= APInt::getLowBitsSet(Lanes.getBitWidth(),
                                  Known->getLimitedValue(certainLaneCount(Mask->get())));
  else if (Evl)
    Lanes.clearAllBits();
  return Lanes;
}

} // namespace payoff
