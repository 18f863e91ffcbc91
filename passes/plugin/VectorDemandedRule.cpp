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
constexpr Decision LanesNotCountable{"ScalableVector", "the number of lanes is not known"};

constexpr unsigned DemandSearchDepth = 6;

unsigned laneCount(const Value *Vector) {
  return cast<FixedVectorType>(Vector->getType())->getNumElements();
}

std::optional<unsigned> constantLane(const Value *Index, unsigned Lanes) {
  const auto *Known = dyn_cast<ConstantInt>(Index);
  if (!Known || Known->getValue().uge(Lanes))
    return std::nullopt;
  return Known->getZExtValue();
}

/// Whether `I` only moves or combines lanes, so that poison in an unread lane does no harm.
bool onlyForwardsLanes(const Instruction &I) {
  return isa<FixedVectorType>(I.getType()) &&
         (isa<ShuffleVectorInst, InsertElementInst>(I) || isHarmlessLaneWise(I));
}

/// The lanes of the vector operand `U` behind the `Wanted` lanes of a user that only forwards them.
APInt lanesBehind(const Use &U, APInt Wanted) {
  unsigned Lanes = laneCount(U.get());
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(U.getUser())) {
    APInt BothOperands(2 * Lanes, 0);
    for (auto [Lane, Source] : enumerate(Shuffle->getShuffleMask()))
      if (Wanted[Lane] && Source != PoisonMaskElem)
        BothOperands.setBit(Source);
    return BothOperands.extractBits(Lanes, U.getOperandNo() * Lanes);
  }
  if (auto *Insert = dyn_cast<InsertElementInst>(U.getUser()))
    if (std::optional<unsigned> Lane = constantLane(Insert->getOperand(2), Lanes))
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

APInt demandedLanes(const Instruction &Vector, unsigned Depth);

APInt lanesReadBy(const Use &U, unsigned Depth) {
  unsigned Lanes = laneCount(U.get());
  auto &Reader = *cast<Instruction>(U.getUser());
  if (auto *Extract = dyn_cast<ExtractElementInst>(&Reader))
    if (std::optional<unsigned> Lane = constantLane(Extract->getIndexOperand(), Lanes))
      return APInt::getOneBitSet(Lanes, *Lane);
  if (std::optional<VectorAccess> Access = VectorAccess::of(Reader))
    if ((&U == Access->Stored || &U == Access->Address) &&
        !Access->Call->paramHasAttr(U.getOperandNo(), Attribute::NoUndef))
      return Access->possiblyActiveLanes();
  if (Depth < DemandSearchDepth && onlyForwardsLanes(Reader))
    return lanesBehind(U, demandedLanes(Reader, Depth + 1));
  return APInt::getAllOnes(Lanes);
}

APInt demandedLanes(const Instruction &Vector, unsigned Depth) {
  APInt Demanded(laneCount(&Vector), 0);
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
    std::optional<unsigned> Lane = constantLane(Insert->getOperand(2), Wanted.getBitWidth());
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
    if (isa<FixedVectorType>(Operand->getType()))
      findLaneShortcuts(Operand, lanesBehind(Operand, Wanted), Found, Depth + 1);
}

/// The lanes that a load must keep active in order to deliver the `Demanded` ones.
APInt lanesToKeep(const VectorAccess &Load, const APInt &Demanded) {
  // Each active lane of an expand-load moves the later lanes on by one element.
  if (Load.Shape == VectorAccess::Layout::Packed)
    return APInt::getLowBitsSet(Demanded.getBitWidth(), Demanded.getActiveBits());
  return Demanded;
}

void restrictMask(const VectorAccess &Access, const APInt &Kept) {
  IRBuilder<> Builder(Access.Call);
  SmallVector<Constant *> Lanes;
  for (unsigned Lane = 0; Lane < Kept.getBitWidth(); ++Lane)
    Lanes.push_back(Builder.getInt1(Kept[Lane]));
  Access.Mask->set(Builder.CreateAnd(Access.Mask->get(), ConstantVector::get(Lanes)));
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
  if (!isa<FixedVectorType>(Access->DataType)) {
    Site.decline(LanesNotCountable);
    return;
  }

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
