#include "GuardedAccess.h"

#include "SupportedTypes.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace payoff {

/// The narrowest vector that the target can mask. Without one, the back end turns a single lane
/// into a branch.
static unsigned narrowestMaskedLanes(const TargetTransformInfo &TTI, Type *Element, Align Alignment,
                                     [[maybe_unused]] unsigned AddressSpace) {
  for (unsigned Lanes : {1, 2, 4, 8, 16}) {
    auto *Vector = FixedVectorType::get(Element, Lanes);
#if LLVM_VERSION_MAJOR >= 21
    if (TTI.isLegalMaskedStore(Vector, Alignment, AddressSpace))
#else
    if (TTI.isLegalMaskedStore(Vector, Alignment))
#endif
      return Lanes;
  }
  return 1;
}

/// A select that the back end is told not to turn into a branch, which is another lowering's job.
static Value *createBranchFreeSelect(IRBuilder<> &Builder, Value *Condition, Value *IfTrue,
                                     Value *IfFalse) {
  SelectInst *Select = SelectInst::Create(Condition, IfTrue, IfFalse);
  Select->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(Builder.getContext(), {}));
  return Builder.Insert(Select);
}

bool canGuardAccess(GuardLowering How, Instruction &Access) {
  const DataLayout &Layout = Access.getDataLayout();
  Type *Accessed = getLoadStoreType(&Access);
  if (!canCarryInRegister(Accessed, Layout))
    return false;
  // A `swifterror` slot is really a register, so its address can only be loaded and stored.
  bool HasRealAddress = !getLoadStorePointerOperand(&Access)->isSwiftError();
  unsigned AddressSpace = getLoadStoreAddressSpace(&Access);
  switch (How) {
  case GuardLowering::Branch:
    return true;
  case GuardLowering::Masked:
    return HasRealAddress && canMaskAccess(Accessed, AddressSpace, Layout);
  case GuardLowering::Select:
    return HasRealAddress && AddressSpace == Layout.getAllocaAddrSpace();
  }
  llvm_unreachable("every lowering is handled");
}

AllocaInst *createEntrySlot(Function &F, Type *Type, const Twine &Name) {
  return IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(Type, nullptr, Name);
}

GuardedAccess::GuardedAccess(GuardLowering How, ArrayRef<Instruction *> Originals,
                             LoopContext &Context, const TargetTransformInfo &TTI)
    : How(How), Context(Context), Address(getLoadStorePointerOperand(Originals.front())),
      ElementType(getLoadStoreType(Originals.front())),
      Alignment(getLoadStoreAlignment(Originals.front())) {
  // Any one of the originals may be the only one that runs.
  for (Instruction *Original : Originals)
    Alignment = std::min(Alignment, getLoadStoreAlignment(Original));
  // The stack slot must be as aligned as the access claims, and a global may be aligned to a page.
  if (How == GuardLowering::Select)
    Alignment =
        std::min(Alignment, Originals.front()->getDataLayout().getABITypeAlign(ElementType));
  if (How == GuardLowering::Masked)
    Lanes = std::max(narrowestMaskedLanes(TTI, ElementType, Alignment,
                                          Address->getType()->getPointerAddressSpace()),
                     fewestMaskedLanes(ElementType, *Originals.front()->getModule()));
}

Value *GuardedAccess::load(IRBuilder<> &Builder, Value *Condition, Value *Otherwise) {
  switch (How) {
  case GuardLowering::Branch: {
    BasicBlock *Skipped = Builder.GetInsertBlock();
    LoadInst *Loaded = nullptr;
    emitUnderBranch(Builder, Condition,
                    [&] { Loaded = Builder.CreateAlignedLoad(ElementType, Address, Alignment); });
    PHINode *Result = Builder.CreatePHI(ElementType, 2);
    Result->addIncoming(Loaded, Loaded->getParent());
    Result->addIncoming(Otherwise, Skipped);
    return Result;
  }
  case GuardLowering::Masked: {
    Value *Mask = inFirstLane(Builder, Condition);
    Value *Loaded = Builder.CreateMaskedLoad(FixedVectorType::get(ElementType, Lanes), Address,
                                             Alignment, Mask);
    return createBranchFreeSelect(Builder, Condition,
                                  Builder.CreateExtractElement(Loaded, uint64_t{0}), Otherwise);
  }
  case GuardLowering::Select: {
    Value *From = addressOrDummy(Builder, Condition);
    Value *Loaded = Builder.CreateAlignedLoad(ElementType, From, Alignment);
    return createBranchFreeSelect(Builder, Condition, Loaded, Otherwise);
  }
  }
  llvm_unreachable("every lowering is handled");
}

void GuardedAccess::store(IRBuilder<> &Builder, Value *Condition, Value *New) {
  switch (How) {
  case GuardLowering::Branch:
    emitUnderBranch(Builder, Condition,
                    [&] { Builder.CreateAlignedStore(New, Address, Alignment); });
    break;
  case GuardLowering::Masked: {
    Value *Mask = inFirstLane(Builder, Condition);
    Builder.CreateMaskedStore(inFirstLane(Builder, New), Address, Alignment, Mask);
    break;
  }
  case GuardLowering::Select:
    Builder.CreateAlignedStore(New, addressOrDummy(Builder, Condition), Alignment);
    break;
  }
}

void GuardedAccess::update(IRBuilder<> &Builder, Value *Condition,
                           function_ref<Value *(Value *)> Change) {
  auto UpdateAt = [&](Value *Where) {
    Value *Old = Builder.CreateAlignedLoad(ElementType, Where, Alignment);
    Builder.CreateAlignedStore(Change(Old), Where, Alignment);
  };
  switch (How) {
  case GuardLowering::Branch:
    emitUnderBranch(Builder, Condition, [&] { UpdateAt(Address); });
    break;
  case GuardLowering::Masked:
    store(Builder, Condition, Change(load(Builder, Condition, PoisonValue::get(ElementType))));
    break;
  case GuardLowering::Select:
    UpdateAt(addressOrDummy(Builder, Condition));
    break;
  }
}

void GuardedAccess::emitUnderBranch(IRBuilder<> &Builder, Value *Condition,
                                    function_ref<void()> Emit) {
  Instruction *Next = &*Builder.GetInsertPoint();
  DomTreeUpdater Updater(Context.DT, DomTreeUpdater::UpdateStrategy::Eager);
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Next->getIterator(),
                                                   /*Unreachable=*/false, /*BranchWeights=*/nullptr,
                                                   &Updater, &Context.LI));
  Emit();
  Builder.SetInsertPoint(Next);
}

Value *GuardedAccess::addressOrDummy(IRBuilder<> &Builder, Value *Condition) {
  if (!Dummy)
    Dummy = createEntrySlot(*Builder.GetInsertBlock()->getParent(), ElementType, "dummy");
  return createBranchFreeSelect(Builder, Condition, Address, Dummy);
}

Value *GuardedAccess::inFirstLane(IRBuilder<> &Builder, Value *Scalar) const {
  Constant *Zeros = Constant::getNullValue(FixedVectorType::get(Scalar->getType(), Lanes));
  return Builder.CreateInsertElement(Zeros, Scalar, uint64_t{0});
}

} // namespace payoff
