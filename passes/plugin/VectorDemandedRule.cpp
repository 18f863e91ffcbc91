// The rule that stops loading lanes nobody reads, and computing lanes no access uses.
#include "OpaqueMask.h"
#include "VectorAccess.h"
#include "VectorLanes.h"
#include "VectorRules.h"
#include "VectorWorklist.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision DroppedLanes{"Demanded", "dropped lanes that nobody demands"};
constexpr Decision EveryLaneDemanded{"AllDemanded", "no lane can be dropped"};

constexpr unsigned DemandSearchDepth = 6;

/// Whether `I` only moves or combines lanes, so that poison in an unread lane does no harm.
bool onlyForwardsLanes(const Instruction &I) {
  // A merge is how a loop with an EVL selects.
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (Call && Call->getIntrinsicID() == Intrinsic::vp_merge)
    return !Call->getAttributes().hasAttrSomewhere(Attribute::NoUndef);
  return isa<ShuffleVectorInst, InsertElementInst>(I) || isHarmlessLaneWise(I);
}

APInt lanesBehindShuffle(const Use &U, const APInt &Wanted) {
  unsigned Lanes = laneSetWidth(U.get());
  // A scalable shuffle can only be a splat of the first lane.
  if (isa<ScalableVectorType>(U->getType()))
    return {Lanes, U.getOperandNo() == 0 && !Wanted.isZero() ? 1U : 0U};
  APInt BothOperands(2 * Lanes, 0);
  for (auto [Lane, Source] : enumerate(cast<ShuffleVectorInst>(U.getUser())->getShuffleMask()))
    if (Wanted[Lane] && Source != PoisonMaskElem)
      BothOperands.setBit(Source);
  return BothOperands.extractBits(Lanes, U.getOperandNo() * Lanes);
}

/// The lanes of the vector operand `U` behind the `Wanted` lanes of a user that only forwards them.
APInt lanesBehind(const Use &U, APInt Wanted) {
  if (isa<ShuffleVectorInst>(U.getUser()))
    return lanesBehindShuffle(U, Wanted);
  if (auto *Insert = dyn_cast<InsertElementInst>(U.getUser()))
    if (std::optional<unsigned> Lane = constantLane(Insert->getOperand(2), Insert))
      Wanted.clearBit(*Lane);
  auto *Select = dyn_cast<SelectInst>(U.getUser());
  if (Select && Select->getCondition()->getType()->isVectorTy()) {
    if (U.getOperandNo() == 1)
      Wanted &= possiblyTrueLanes(Select->getCondition());
    if (U.getOperandNo() == 2)
      Wanted &= ~certainlyTrueLanes(Select->getCondition());
  }
  return Wanted;
}

/// The lanes that `Reader` takes out of `Vector`, if it only does that and they are all certain.
std::optional<APInt> extractedLanes(const Instruction &Reader, const Value *Vector) {
  const auto *Call = dyn_cast<IntrinsicInst>(&Reader);
  bool TakesPart = Call && Call->getIntrinsicID() == Intrinsic::vector_extract &&
                   isa<FixedVectorType>(Call->getType()) &&
                   !Call->paramHasAttr(0, Attribute::NoUndef);
  if (!TakesPart && !isa<ExtractElementInst>(Reader))
    return std::nullopt;
  std::optional<unsigned> First = constantLane(Reader.getOperand(1), Vector);
  unsigned Count = TakesPart ? certainLaneCount(Call) : 1;
  if (!First || *First + Count > certainLaneCount(Vector))
    return std::nullopt;
  return APInt::getBitsSet(laneSetWidth(Vector), *First, *First + Count);
}

APInt demandedLanes(const Instruction &Vector, unsigned Depth);

APInt lanesReadBy(const Use &U, unsigned Depth) {
  auto &Reader = *cast<Instruction>(U.getUser());
  if (std::optional<APInt> Extracted = extractedLanes(Reader, U.get()))
    return *Extracted;
  if (std::optional<VectorAccess> Access = VectorAccess::of(Reader))
    if ((&U == Access->Stored || &U == Access->Address) &&
        !Access->Call->paramHasAttr(U.getOperandNo(), Attribute::NoUndef))
      return Access->possiblyActiveLanes();
  if (Depth < DemandSearchDepth && onlyForwardsLanes(Reader))
    return lanesBehind(U, demandedLanes(Reader, Depth + 1));
  return APInt::getAllOnes(laneSetWidth(U.get()));
}

APInt demandedLanes(const Instruction &Vector, unsigned Depth) {
  APInt Demanded(laneSetWidth(&Vector), 0);
  for (const Use &U : Vector.uses())
    if (!Demanded.isAllOnes())
      Demanded |= lanesReadBy(U, Depth);
  return Demanded;
}

/// Operands that can be replaced by something simpler, found before anything changes.
using LaneShortcuts = SmallVector<std::pair<Use *, Value *>>;

/// Finds the work behind `U` that only feeds lanes other than the `Wanted` ones.
void findLaneShortcuts(Use &U, const APInt &Wanted, LaneShortcuts &Found, unsigned Depth = 0) {
  auto *Source = dyn_cast<Instruction>(U.get());
  if (!Source)
    return;
  if (Wanted.isZero()) {
    Found.emplace_back(&U, PoisonValue::get(Source->getType()));
    return;
  }

  Value *Simpler = Source;
  while (auto *Insert = dyn_cast<InsertElementInst>(Simpler)) {
    std::optional<unsigned> Lane = constantLane(Insert->getOperand(2), Insert);
    if (!Lane || Wanted[*Lane])
      break;
    Simpler = Insert->getOperand(0);
  }
  if (Simpler != Source) {
    Found.emplace_back(&U, Simpler);
    return;
  }

  // Another user may want other lanes.
  if (Depth == DemandSearchDepth || !Source->hasOneUse() || !onlyForwardsLanes(*Source))
    return;
  for (Use &Operand : Source->operands())
    if (Operand->getType()->isVectorTy())
      findLaneShortcuts(Operand, lanesBehind(Operand, Wanted), Found, Depth + 1);
}

/// The lanes that a load must keep active in order to deliver the `Demanded` ones.
APInt lanesToKeep(const VectorAccess &Load, const APInt &Demanded) {
  // Each active lane of an expand-load moves the later lanes on by one element.
  if (Load.Shape == VectorAccess::Layout::Packed)
    return APInt::getLowBitsSet(Demanded.getBitWidth(), Demanded.getActiveBits());
  return Demanded;
}

Value *emitMaskOfLanes(IRBuilderBase &Builder, const Value *Like, const APInt &Set) {
  if (isa<FixedVectorType>(Like->getType())) {
    SmallVector<Constant *> Lanes;
    for (unsigned Lane = 0; Lane < Set.getBitWidth(); ++Lane)
      Lanes.push_back(Builder.getInt1(Set[Lane]));
    return ConstantVector::get(Lanes);
  }
  // A scalable constant can only be a splat.
  bool Later = Set.isSignBitSet();
  Value *Mask = ConstantInt::getBool(Like->getType(), Later);
  for (unsigned Lane = 0; Lane < certainLaneCount(Like); ++Lane)
    if (Set[Lane] != Later)
      Mask = Builder.Insert(
          InsertElementInst::Create(Mask, Builder.getInt1(Set[Lane]), Builder.getInt64(Lane)));
  return Mask;
}

void restrictMask(const VectorAccess &Access, const APInt &Kept) {
  IRBuilder<> Builder(Access.Call);
  Value *Old = Access.Mask->get();
  Value *Lanes = emitMaskOfLanes(Builder, Old, Kept);
  Access.Mask->set(isAllTrue(Old) ? Lanes : Builder.CreateAnd(Old, Lanes));
}

void takeLaneShortcuts(const LaneShortcuts &Shortcuts) {
  SmallVector<WeakVH> Bypassed;
  for (auto [Operand, Simpler] : Shortcuts) {
    Bypassed.emplace_back(Operand->get());
    Operand->set(Simpler);
  }
  deleteIfUnused(Bypassed);
}

} // namespace

void applyDemandedRule(RuleSite &Site) {
  std::optional<VectorAccess> Access = VectorAccess::of(Site.subject());
  if (!Access)
    return;

  APInt Active = Access->possiblyActiveLanes();
  APInt Demanded = Access->Stored ? Active : demandedLanes(*Access->Call, 0);
  APInt Kept = Active & lanesToKeep(*Access, Demanded);
  LaneShortcuts Shortcuts;
  if (Access->Stored)
    findLaneShortcuts(*Access->Stored, Kept, Shortcuts);
  if (Access->Shape == VectorAccess::Layout::Scattered)
    findLaneShortcuts(*Access->Address, Kept, Shortcuts);
  if (Access->PassThru)
    findLaneShortcuts(*Access->PassThru, Demanded & ~Access->certainlyActiveLanes(), Shortcuts);
  if (Kept == Active && Shortcuts.empty()) {
    Site.decline(EveryLaneDemanded);
    return;
  }

  Site.fire(DroppedLanes);
  // The dropped lanes may now be poison.
  Access->Call->removeRetAttr(Attribute::NoUndef);
  for (unsigned Index = 0; Index < Access->Call->arg_size(); ++Index)
    Access->Call->removeParamAttr(Index, Attribute::NoUndef);
  if (Kept != Active)
    restrictMask(*Access, Kept);
  hideMaskIfMiscompiled(*Access->Call, Site.target());
  takeLaneShortcuts(Shortcuts);
}

} // namespace payoff
