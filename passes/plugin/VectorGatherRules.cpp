// The rules that replace a gather or scatter by a cheaper access.
#include "OpaqueMask.h"
#include "SupportedTypes.h"
#include "VectorAccess.h"
#include "VectorLanes.h"
#include "VectorRules.h"
#include "VectorSequence.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision MadeUniform{"Uniform", "made one access for lanes that share an address"};
constexpr Decision MadeOneLane{"OneLane", "made a scalar access for the only active lane"};
constexpr Decision MadeConsecutive{"Consecutive",
                                   "made a contiguous access for consecutive addresses"};
constexpr Decision AddressesMayDiffer{"NotUniform", "the lanes may have different addresses"};
constexpr Decision SeveralLanesMayBeActive{"SeveralLanes", "more than one lane may be active"};
constexpr Decision AddressesMayJump{"NotConsecutive",
                                    "the addresses may not ascend one element at a time"};
constexpr Decision GatheredTypeNotMaskable{
    "UnsupportedType", "a back end may not take a masked access of this type or address space"};
constexpr Decision GatheredElementIsPadded{
    "PaddedElement", "a vector packs these elements more tightly than memory does"};

constexpr unsigned ConjunctionSearchDepth = 4;

struct GatherOrScatter : VectorAccess {
  uint64_t ElementBytes;

  [[nodiscard]] bool isFixed() const { return isa<FixedVectorType>(DataType); }

  [[nodiscard]] std::optional<AddressSequence> addresses() const {
    return AddressSequence::of(Address->get(), Call->getDataLayout());
  }

  /// The number of lanes that the mask governs, as an `i32`.
  Value *emitLength(IRBuilderBase &Builder) const {
    return Evl ? Evl
               : Builder.CreateElementCount(Builder.getInt32Ty(), DataType->getElementCount());
  }

  [[nodiscard]] Value *inactiveLanes() const {
    return PassThru ? PassThru->get() : PoisonValue::get(DataType);
  }
};

std::optional<GatherOrScatter> gatherOrScatterAt(RuleSite &Site) {
  std::optional<VectorAccess> Access = VectorAccess::of(Site.subject());
  if (!Access || Access->Shape != VectorAccess::Layout::Scattered)
    return std::nullopt;
  std::optional<uint64_t> Size = Access->elementSize();
  if (!Size) {
    Site.decline(GatheredElementIsPadded);
    return std::nullopt;
  }
  if (!canMaskAccess(Access->elementType(),
                     Access->Address->get()->getType()->getPointerAddressSpace(),
                     Access->Call->getDataLayout())) {
    Site.decline(GatheredTypeNotMaskable);
    return std::nullopt;
  }
  return GatherOrScatter{*Access, *Size};
}

Instruction *withAliasInfo(Value *New, const VectorAccess &Old) {
  cast<Instruction>(New)->setAAMetadata(Old.Call->getAAMetadata());
  return cast<Instruction>(New);
}

/// A vector for a masked access of one element. Any further lane is zero, and so inactive in a
/// mask.
Value *inOnlyLane(IRBuilderBase &Builder, const VectorAccess &Old, Value *Scalar) {
  unsigned Lanes = fewestMaskedLanes(Old.elementType(), *Old.Call->getModule());
  if (Lanes == 1)
    return Builder.CreateVectorSplat(1, Scalar);
  Constant *Zeros = Constant::getNullValue(FixedVectorType::get(Scalar->getType(), Lanes));
  return Builder.CreateInsertElement(Zeros, Scalar, uint64_t{0});
}

/// Memory is touched only if `Active` holds, since the pointer need not be valid otherwise.
Value *loadElementIf(IRBuilderBase &Builder, const VectorAccess &Old, Value *Pointer,
                     Value *Active) {
  if (Active == Builder.getTrue())
    return withAliasInfo(Builder.CreateAlignedLoad(Old.elementType(), Pointer, Old.Alignment), Old);
  Value *Mask = inOnlyLane(Builder, Old, Active);
  Value *Load = Builder.CreateMaskedLoad(Mask->getType()->getWithNewType(Old.elementType()),
                                         Pointer, Old.Alignment, Mask);
  return Builder.CreateExtractElement(withAliasInfo(Load, Old), uint64_t{0});
}

void storeElementIf(IRBuilderBase &Builder, const VectorAccess &Old, Value *Element, Value *Pointer,
                    Value *Active) {
  if (Active == Builder.getTrue()) {
    withAliasInfo(Builder.CreateAlignedStore(Element, Pointer, Old.Alignment), Old);
    return;
  }
  Value *OneLane = inOnlyLane(Builder, Old, Element);
  Value *Mask = inOnlyLane(Builder, Old, Active);
  withAliasInfo(Builder.CreateMaskedStore(OneLane, Pointer, Old.Alignment, Mask), Old);
}

/// The result of a gather whose active lanes all read `Element`.
Value *fillActiveLanes(IRBuilderBase &Builder, const GatherOrScatter &Gather, Value *Element) {
  Value *Splat = Builder.CreateVectorSplat(Gather.DataType->getElementCount(), Element);
  if (isa<PoisonValue>(Gather.inactiveLanes()) || isAllTrue(Gather.Mask->get()))
    return Splat;
  return Builder.CreateSelect(Gather.Mask->get(), Splat, Gather.inactiveLanes());
}

Value *emitAnyLaneActive(IRBuilderBase &Builder, const GatherOrScatter &Access) {
  Value *Mask = Access.Mask->get();
  // The later lanes of a scalable vector may not exist.
  if (Access.certainlyActiveLanes().countr_zero() < certainLaneCount(Mask))
    return Builder.getTrue();
  if (isAllTrue(Mask))
    return Access.Evl ? Builder.CreateIsNotNull(Access.Evl) : Builder.getTrue();
  if (!Access.Evl)
    return Builder.CreateOrReduce(Mask);
  Value *AllLanes = Builder.getAllOnesMask(Access.DataType->getElementCount());
  return Builder.CreateIntrinsic(Intrinsic::vp_reduce_or, {Mask->getType()},
                                 {Builder.getFalse(), Mask, AllLanes, Access.Evl});
}

Value *emitLastActiveLane(IRBuilderBase &Builder, const GatherOrScatter &Access) {
  Value *Mask = Access.Mask->get();
  if (Access.isFixed()) {
    unsigned End = Access.certainlyActiveLanes().getActiveBits();
    if (End > 0 && End == Access.possiblyActiveLanes().getActiveBits())
      return Builder.getInt32(End - 1);
  }
  if (isAllTrue(Mask))
    return Builder.CreateSub(Access.emitLength(Builder), Builder.getInt32(1));
  Type *Numbers = VectorType::get(Builder.getInt32Ty(), Access.DataType);
  Value *Lanes = Builder.CreateStepVector(Numbers);
  if (Access.Evl)
    return Builder.CreateIntrinsic(Intrinsic::vp_reduce_umax, {Numbers},
                                   {Builder.getInt32(0), Lanes, Mask, Access.Evl});
  return Builder.CreateIntMaxReduce(
      Builder.CreateSelect(Mask, Lanes, Constant::getNullValue(Numbers)));
}

/// A sequence that is zero in every lane where `Mask` is true. It counts down by one, so at
/// most one lane is.
struct LaneCountdown {
  LaneSequence Difference;
  IntegerType *Compared;
};

std::optional<LaneCountdown> findLaneCountdown(Value *Mask, unsigned Depth = 0) {
  using namespace PatternMatch;
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (Depth < ConjunctionSearchDepth && match(Mask, m_LogicalAnd(m_Value(Left), m_Value(Right)))) {
    std::optional<LaneCountdown> InLeft = findLaneCountdown(Left, Depth + 1);
    return InLeft ? InLeft : findLaneCountdown(Right, Depth + 1);
  }
  auto *Compare = dyn_cast<ICmpInst>(Mask);
  if (!Compare || Compare->getPredicate() != CmpInst::ICMP_EQ)
    return std::nullopt;
  Left = Compare->getOperand(0);
  Right = Compare->getOperand(1);
  auto *Compared = dyn_cast<IntegerType>(Left->getType()->getScalarType());
  // A narrower count could come round to zero again within one vector.
  if (!Compared || Compared->getBitWidth() < 32)
    return std::nullopt;

  for (auto [From, To] : {std::pair(Left, Right), std::pair(Right, Left)}) {
    std::optional<LaneSequence> Difference =
        LaneSequence::of({{From, Widening::Wrapping, 1}, {To, Widening::Wrapping, UINT64_MAX}});
    if (Difference && ((Difference->step() + 1) & Compared->getBitMask()) == 0)
      return LaneCountdown{*Difference, Compared};
  }
  return std::nullopt;
}

std::optional<unsigned> onlyConstantLane(const GatherOrScatter &Access) {
  APInt Lanes = Access.possiblyActiveLanes();
  if (Lanes.isPowerOf2() && Lanes.logBase2() < certainLaneCount(Access.Mask->get()))
    return Lanes.logBase2();
  return std::nullopt;
}

/// `Lane` is an `i64`, and may lie beyond the vector.
Value *emitLaneIsActive(IRBuilderBase &Builder, const GatherOrScatter &Access, Value *Lane) {
  auto *Known = dyn_cast<ConstantInt>(Lane);
  if (Known && constantLane(Known, Access.Mask->get()) &&
      Access.certainlyActiveLanes()[Known->getZExtValue()])
    return Builder.getTrue();
  Value *Mask = Access.Mask->get();
  Value *Enabled = isAllTrue(Mask) ? Builder.getTrue() : Builder.CreateExtractElement(Mask, Lane);
  if (Known && !Access.Evl)
    return Enabled;
  Value *Length = Builder.CreateZExt(Access.emitLength(Builder), Lane->getType());
  return Builder.CreateLogicalAnd(Builder.CreateICmpULT(Lane, Length), Enabled);
}

Value *emitContiguousEvlAccess(IRBuilderBase &Builder, const GatherOrScatter &Old, Value *Pointer,
                               Align Alignment) {
  SmallVector<Value *> Arguments{Pointer, Old.Mask->get(), Old.Evl};
  if (Old.Stored)
    Arguments.insert(Arguments.begin(), Old.Stored->get());
  auto *New =
      cast<CallInst>(Builder.CreateIntrinsic(Old.Stored ? Intrinsic::vp_store : Intrinsic::vp_load,
                                             {Old.DataType, Pointer->getType()}, Arguments));
  New->addParamAttr(Old.Address->getOperandNo(),
                    Attribute::getWithAlignment(Builder.getContext(), Alignment));
  return New;
}

Value *emitContiguousAccess(IRBuilderBase &Builder, const GatherOrScatter &Old, Value *Pointer) {
  // Lane 0 may be inactive, and then is only as aligned as its distance from an active lane.
  Align Alignment = commonAlignment(Old.Alignment, Old.ElementBytes);
  Value *Mask = Old.Mask->get();
  if (Old.Evl)
    return emitContiguousEvlAccess(Builder, Old, Pointer, Alignment);
  if (Old.Stored && isAllTrue(Mask))
    return Builder.CreateAlignedStore(Old.Stored->get(), Pointer, Alignment);
  if (Old.Stored)
    return Builder.CreateMaskedStore(Old.Stored->get(), Pointer, Alignment, Mask);
  if (isAllTrue(Mask))
    return Builder.CreateAlignedLoad(Old.DataType, Pointer, Alignment);
  return Builder.CreateMaskedLoad(Old.DataType, Pointer, Alignment, Mask, Old.inactiveLanes());
}

} // namespace

void applyUniformRule(RuleSite &Site) {
  std::optional<GatherOrScatter> Access = gatherOrScatterAt(Site);
  if (!Access)
    return;
  std::optional<AddressSequence> Addresses = Access->addresses();
  if (!Addresses || !Addresses->hasStep(0)) {
    Site.decline(AddressesMayDiffer);
    return;
  }

  Site.fire(MadeUniform);
  IRBuilder<> Builder(Access->Call);
  Value *Pointer = Addresses->emitStart(Builder);
  Value *Active = emitAnyLaneActive(Builder, *Access);
  if (!Access->Stored) {
    Value *Element = loadElementIf(Builder, *Access, Pointer, Active);
    Site.replaceWith(fillActiveLanes(Builder, *Access, Element));
    return;
  }
  // A scatter writes its lanes in order, so the last active one stays.
  Value *Stored = Access->Stored->get();
  Value *Element = scalarOfSplat(Stored);
  if (!Element)
    Element = Builder.CreateExtractElement(Stored, emitLastActiveLane(Builder, *Access));
  storeElementIf(Builder, *Access, Element, Pointer, Active);
  Site.replaceWith(nullptr);
}

void applyOneLaneRule(RuleSite &Site) {
  std::optional<GatherOrScatter> Access = gatherOrScatterAt(Site);
  if (!Access)
    return;
  IRBuilder<> Builder(Access->Call);
  Value *Lane = nullptr;
  if (std::optional<unsigned> Known = onlyConstantLane(*Access)) {
    Site.fire(MadeOneLane);
    Lane = Builder.getInt64(*Known);
  } else if (std::optional<LaneCountdown> Countdown = findLaneCountdown(Access->Mask->get())) {
    Site.fire(MadeOneLane);
    // Frozen, because the comparison may be poison where the rest of the mask hides it.
    Value *Start = Builder.CreateFreeze(Countdown->Difference.emitStart(Builder));
    Lane = Builder.CreateZExt(Builder.CreateTrunc(Start, Countdown->Compared), Start->getType());
  } else {
    Site.decline(SeveralLanesMayBeActive);
    return;
  }

  Value *Active = emitLaneIsActive(Builder, *Access, Lane);
  if (!isa<Constant>(Lane))
    Lane = Builder.CreateSelect(Active, Lane, Builder.getInt64(0));
  Value *Pointer = Builder.CreateExtractElement(Access->Address->get(), Lane);
  if (Access->Stored) {
    Value *Element = Builder.CreateExtractElement(Access->Stored->get(), Lane);
    storeElementIf(Builder, *Access, Element, Pointer, Active);
    Site.replaceWith(nullptr);
    return;
  }
  Value *Element = loadElementIf(Builder, *Access, Pointer, Active);
  Site.replaceWith(Active == Builder.getTrue()
                       ? Builder.CreateInsertElement(Access->inactiveLanes(), Element, Lane)
                       : fillActiveLanes(Builder, *Access, Element));
}

void applyConsecutiveRule(RuleSite &Site) {
  std::optional<GatherOrScatter> Access = gatherOrScatterAt(Site);
  if (!Access)
    return;
  std::optional<AddressSequence> Addresses = Access->addresses();
  if (!Addresses || !Addresses->hasStep(Access->ElementBytes)) {
    Site.decline(AddressesMayJump);
    return;
  }

  Site.fire(MadeConsecutive);
  IRBuilder<> Builder(Access->Call);
  Value *Pointer = Addresses->emitStart(Builder);
  Instruction *New = withAliasInfo(emitContiguousAccess(Builder, *Access, Pointer), *Access);
  hideMaskIfMiscompiled(*New, Site.target());
  Site.replaceWith(Access->Stored ? nullptr : New);
}

} // namespace payoff
