// The rules that move address arithmetic from vectors to scalars.
#include "VectorLanes.h"
#include "VectorRules.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision MadeSplatScalar{"SplatGep", "made the splat operands of a GEP scalar"};
constexpr Decision MadeLaneScalar{"Extract", "computed one lane of a vector GEP as a scalar"};
constexpr Decision GepHasNoSplat{"NoSplatOperand", "no operand of the GEP is a splat"};
constexpr Decision ExtractsWouldMultiply{
    "MoreExtracts", "the vector GEP stays, and its lane would need several extracts"};

/// The scalar that `Operand` has in every lane, or null.
Value *sameInEveryLane(Value *Operand) {
  return Operand->getType()->isVectorTy() ? scalarOfSplat(Operand) : Operand;
}

/// The flags of a vector GEP hold lane by lane, so they carry over.
Value *rebuildGep(IRBuilderBase &Builder, GetElementPtrInst &Gep, ArrayRef<Value *> Operands) {
  return Builder.CreateGEP(Gep.getSourceElementType(), Operands.front(), Operands.drop_front(), "",
                           Gep.getNoWrapFlags());
}

bool isWorthScalarizing(GetElementPtrInst &Gep) {
  auto NeedsExtract = [](Value *Operand) { return !sameInEveryLane(Operand); };
  return Gep.hasOneUse() || count_if(Gep.operand_values(), NeedsExtract) <= 1;
}

Value *emitLaneOfGep(IRBuilderBase &Builder, GetElementPtrInst &Gep, Value *Lane) {
  SmallVector<Value *> Operands;
  for (Value *Operand : Gep.operand_values()) {
    auto *Inner = dyn_cast<GetElementPtrInst>(Operand);
    if (Value *Scalar = sameInEveryLane(Operand))
      Operands.push_back(Scalar);
    else if (Inner && isWorthScalarizing(*Inner))
      Operands.push_back(emitLaneOfGep(Builder, *Inner, Lane));
    else
      Operands.push_back(Builder.CreateExtractElement(Operand, Lane));
  }
  return rebuildGep(Builder, Gep, Operands);
}

} // namespace

void applySplatGepRule(RuleSite &Site) {
  auto *Gep = dyn_cast<GetElementPtrInst>(&Site.subject());
  if (!Gep || !Gep->getType()->isVectorTy())
    return;
  if (none_of(Gep->operand_values(), scalarOfSplat)) {
    Site.decline(GepHasNoSplat);
    return;
  }

  Site.fire(MadeSplatScalar);
  SmallVector<Value *> Operands;
  for (Value *Operand : Gep->operand_values()) {
    Value *Scalar = scalarOfSplat(Operand);
    Operands.push_back(Scalar ? Scalar : Operand);
  }
  IRBuilder<> Builder(Gep);
  Value *New = rebuildGep(Builder, *Gep, Operands);
  if (!New->getType()->isVectorTy())
    New = Builder.CreateVectorSplat(cast<VectorType>(Gep->getType())->getElementCount(), New);
  Site.replaceWith(New);
}

void applyExtractRule(RuleSite &Site) {
  auto *Extract = dyn_cast<ExtractElementInst>(&Site.subject());
  auto *Gep = Extract ? dyn_cast<GetElementPtrInst>(Extract->getVectorOperand()) : nullptr;
  if (!Gep)
    return;
  if (!isWorthScalarizing(*Gep)) {
    Site.decline(ExtractsWouldMultiply);
    return;
  }

  Site.fire(MadeLaneScalar);
  IRBuilder<> Builder(Extract);
  Site.replaceWith(emitLaneOfGep(Builder, *Gep, Extract->getIndexOperand()));
}

} // namespace payoff
