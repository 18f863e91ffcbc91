#include "VectorLanes.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr unsigned MaskSearchDepth = 8;

/// What fills the lanes that a bit of a lane set stands for, or null.
Value *scalarInLanes(Value *Vector, unsigned Bit) {
  if (isa<FixedVectorType>(Vector->getType()))
    return findScalarElement(Vector, Bit);
  while (auto *Insert = dyn_cast<InsertElementInst>(Vector)) {
    std::optional<unsigned> Lane = constantLane(Insert->getOperand(2), Insert);
    if (!Lane)
      return nullptr;
    if (Lane == Bit)
      return Insert->getOperand(1);
    Vector = Insert->getOperand(0);
  }
  return scalarOfSplat(Vector);
}

bool maskLaneIs(bool Wanted, Value *Mask, unsigned Lane, unsigned Depth) {
  using namespace PatternMatch;
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (Depth < MaskSearchDepth && match(Mask, m_LogicalAnd(m_Value(Left), m_Value(Right)))) {
    bool InLeft = maskLaneIs(Wanted, Left, Lane, Depth + 1);
    bool InRight = maskLaneIs(Wanted, Right, Lane, Depth + 1);
    return Wanted ? InLeft && InRight : InLeft || InRight;
  }
  auto *Known = dyn_cast_or_null<ConstantInt>(scalarInLanes(Mask, Lane));
  return Known && Known->isOne() == Wanted;
}

APInt maskLanesThatAre(bool Wanted, Value *Mask) {
  APInt Lanes(laneSetWidth(Mask), 0);
  for (unsigned Lane = 0; Lane < Lanes.getBitWidth(); ++Lane)
    Lanes.setBitVal(Lane, maskLaneIs(Wanted, Mask, Lane, 0));
  return Lanes;
}

} // namespace

Value *scalarOfSplat(Value *Vector) {
  if (!Vector->getType()->isVectorTy())
    return nullptr;
  auto *Shuffle = dyn_cast<ShuffleVectorInst>(Vector);
  if (Shuffle && is_contained(Shuffle->getShuffleMask(), PoisonMaskElem))
    return nullptr;
  return getSplatValue(Vector);
}

bool isAllTrue(Value *Mask) {
  auto *Scalar = dyn_cast_or_null<ConstantInt>(scalarOfSplat(Mask));
  return Scalar && Scalar->isOne();
}

unsigned certainLaneCount(const Value *Vector) {
  return cast<VectorType>(Vector->getType())->getElementCount().getKnownMinValue();
}

unsigned laneSetWidth(const Value *Vector) {
  return certainLaneCount(Vector) + (isa<ScalableVectorType>(Vector->getType()) ? 1 : 0);
}

std::optional<unsigned> constantLane(const Value *Index, const Value *Vector) {
  const auto *Known = dyn_cast<ConstantInt>(Index);
  if (!Known || Known->getValue().uge(certainLaneCount(Vector)))
    return std::nullopt;
  return Known->getZExtValue();
}

APInt possiblyTrueLanes(Value *Mask) { return ~maskLanesThatAre(false, Mask); }

APInt certainlyTrueLanes(Value *Mask) { return maskLanesThatAre(true, Mask); }

bool isHarmlessLaneWise(const Instruction &I) {
  auto *Result = dyn_cast<VectorType>(I.getType());
  if (!Result || I.isIntDivRem())
    return false;
  if (isa<CastInst>(I)) {
    auto *Source = dyn_cast<VectorType>(I.getOperand(0)->getType());
    return Source && Source->getElementCount() == Result->getElementCount();
  }
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isTriviallyVectorizable(Call->getIntrinsicID()) &&
           Call->hasFnAttr(Attribute::Speculatable) &&
           !Call->getAttributes().hasAttrSomewhere(Attribute::NoUndef);
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, FreezeInst, GetElementPtrInst>(I);
}

} // namespace payoff
