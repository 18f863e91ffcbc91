#include "EvlForms.h"
#include "EvlLanes.h"
#include "VectorAccess.h"
#include "VectorWorklist.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision MadeStrided{"Strided", "made a reversed access one with a negative stride"};
constexpr Decision StrideNotInBytes{"PaddedElement",
                                    "the elements do not lie a whole number of bytes apart"};
constexpr Decision StrideNotSupported{
    "NoStridedAccess", "the target has no strided access of this type and alignment"};
constexpr Decision ReverseOfOtherLength{"DifferentLengths",
                                        "the access and its reverse have different lengths"};
constexpr Decision LoadNeededBothWays{"BothOrdersUsed",
                                      "the loaded lanes are also used in memory order"};

std::optional<VectorAccess> asEvlLoadOrStore(Instruction &I) {
  std::optional<VectorAccess> Access = VectorAccess::of(I);
  if (Access && Access->Evl && Access->Shape == VectorAccess::Layout::Contiguous)
    return Access;
  return std::nullopt;
}

/// The vectorizer addresses a descending access as `Highest + (1 - EVL)` elements. That still marks
/// it as reversed after InstCombine has moved or cancelled its `vp.reverse`.
Value *highestElementOfDescent(const VectorAccess &Access) {
  using namespace PatternMatch;
  auto *Gep = dyn_cast<GetElementPtrInst>(Access.Address->get());
  const DataLayout &DL = Access.Call->getDataLayout();
  bool Descends = Gep && Gep->getNumIndices() == 1 &&
                  DL.getTypeAllocSize(Gep->getSourceElementType()) ==
                      DL.getTypeAllocSize(Access.elementType()) &&
                  match(Gep->getOperand(1), m_Sub(m_One(), m_ZExt(m_Specific(Access.Evl))));
  return Descends ? Gep->getPointerOperand() : nullptr;
}

/// The reverses, of any length, that feed the store or read the load.
SmallVector<VPIntrinsic *> adjacentReverses(const VectorAccess &Access) {
  SmallVector<VPIntrinsic *> Reverses;
  if (Access.Stored)
    Reverses.push_back(asEvlReverse(Access.Stored->get()));
  for (User *Reader : Access.Call->users())
    Reverses.push_back(asEvlReverse(Reader));
  erase(Reverses, nullptr);
  return Reverses;
}

const Decision *obstacleToAbsorbingReverse(const VectorAccess &Access) {
  if (any_of(adjacentReverses(Access),
             [&](VPIntrinsic *Reverse) { return !asEvlReverse(Reverse, Access.Evl); }))
    return &ReverseOfOtherLength;
  if (!all_of(Access.Call->uses(), [&](const Use &U) { return isReversedBy(U, Access.Evl); }))
    return &LoadNeededBothWays;
  return nullptr;
}

/// The new access takes the place of the old one, so no load moves past a store.
void rewriteWithNegativeStride(const VectorAccess &Access, uint64_t Size) {
  IRBuilder<> Builder(Access.Call);
  Value *Lowest = Access.Address->get();
  Type *Index = Access.Call->getDataLayout().getIndexType(Lowest->getType());
  Value *Highest = highestElementOfDescent(Access);
  if (!Highest) {
    Value *Length = Builder.CreateZExtOrTrunc(Access.Evl, Index);
    Highest = Builder.CreateGEP(Access.elementType(), Lowest,
                                Builder.CreateSub(Length, ConstantInt::get(Index, 1)));
  }

  SmallVector<Value *> Arguments;
  if (Access.Stored)
    Arguments.push_back(reversedLanes(Builder, Access.Stored->get(), Access.Evl));
  Arguments.append({Highest, ConstantInt::getSigned(Index, -static_cast<int64_t>(Size)),
                    reversedLanes(Builder, Access.Mask->get(), Access.Evl), Access.Evl});
  auto *Strided = cast<CallInst>(
      Builder.CreateIntrinsic(Access.Stored ? Intrinsic::experimental_vp_strided_store
                                            : Intrinsic::experimental_vp_strided_load,
                              {Access.DataType, Lowest->getType(), Index}, Arguments));
  Strided->addParamAttr(
      Access.Address->getOperandNo(),
      Attribute::getWithAlignment(Builder.getContext(), commonAlignment(Access.Alignment, Size)));
  Strided->setAAMetadata(Access.Call->getAAMetadata());

  SmallVector<WeakVH> Operands = watchOperands(*Access.Call);
  replaceWithReverseOf(*Access.Call, Strided, Access.Evl);
  deleteIfUnused(Operands);
}

bool tryNegativeStride(const VectorAccess &Access, const TargetTransformInfo &TTI,
                       const VectorRemarks &Remarks) {
  std::optional<uint64_t> Size = Access.elementSize();
  if (!Size) {
    Remarks.declined(StrideNotInBytes, *Access.Call);
    return false;
  }
  if (!TTI.isLegalStridedLoadStore(Access.DataType, commonAlignment(Access.Alignment, *Size))) {
    Remarks.declined(StrideNotSupported, *Access.Call);
    return false;
  }
  Remarks.fired(MadeStrided, *Access.Call);
  rewriteWithNegativeStride(Access, *Size);
  return true;
}

} // namespace

Sites surveyReverses(Function &F, FunctionAnalysisManager &FAM) {
  Sites Reversing = surveyInstructions(
      F, FAM, [](Instruction &I) { return asEvlReverse(&I) ? I.getType() : nullptr; });
  Sites Descending = surveyInstructions(F, FAM, [](Instruction &I) -> Type * {
    std::optional<VectorAccess> Access = asEvlLoadOrStore(I);
    if (!Access || !highestElementOfDescent(*Access))
      return nullptr;
    return I.getType()->isVoidTy() ? I.getOperand(0)->getType() : I.getType();
  });
  for (Site &Where : Reversing)
    Where.Features.Form = "reversing";
  for (Site &Where : Descending)
    if (none_of(Reversing, [&](const Site &Other) { return Other.Header == Where.Header; })) {
      Where.Features.Form = "cancelled";
      Reversing.push_back(Where);
    }
  return Reversing;
}

bool useNegativeStrides(Function &F, const TargetTransformInfo &TTI, const VectorRemarks &Remarks) {
  bool Changed = visitSurvivors(F, [&](Instruction &I) {
    std::optional<VectorAccess> Access = asEvlLoadOrStore(I);
    return Access && highestElementOfDescent(*Access) && tryNegativeStride(*Access, TTI, Remarks);
  });
  // Each rewrite above left a reverse that undoes the vectorizer's, wherever that has moved.
  if (Changed)
    cancelReversePairs(F, nullptr);

  Changed |= visitSurvivors(F, [&](Instruction &I) {
    std::optional<VectorAccess> Access = asEvlLoadOrStore(I);
    if (!Access || highestElementOfDescent(*Access) || adjacentReverses(*Access).empty())
      return false;
    if (const Decision *Obstacle = obstacleToAbsorbingReverse(*Access)) {
      Remarks.declined(*Obstacle, I);
      return false;
    }
    return tryNegativeStride(*Access, TTI, Remarks);
  });
  return Changed;
}

} // namespace payoff
