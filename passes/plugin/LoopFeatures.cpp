#include "LoopFeatures.h"

#include "BranchProfile.h"
#include "LlvmVersions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <cmath>

using namespace llvm;

namespace payoff {

LoopFeatures describeLoop(Loop *L, ScalarEvolution &SE, Type *ElementType) {
  LoopFeatures Features;
  Features.ElementType = ElementType;
  if (!L)
    return Features;

  if (unsigned Exact = SE.getSmallConstantTripCount(L))
    Features.TripCount = Exact;
  else if (L->getHeader()->getParent()->hasProfileData())
    Features.TripCount = getLoopEstimatedTripCount(L);

  uint64_t Size = 0;
  for (const BasicBlock *Block : L->blocks())
    Size += count_if(*Block, [](const Instruction &I) { return !I.isDebugOrPseudoInst(); });
  Features.LoopSize = Size;
  Features.LoopDepth = L->getLoopDepth();
  return Features;
}

SmallVector<Feature> listFeatures(const LoopFeatures &Features) {
  SmallVector<Feature> Known;
  auto AddNumber = [&](StringRef Name, auto Value) {
    // To six places, so that the weights' rounding does not carry 0.01 across a threshold.
    if (Value)
      Known.push_back(
          {Name, std::to_string(*Value), std::round(static_cast<double>(*Value) * 1e6) / 1e6});
  };
  AddNumber("trip_count", Features.TripCount);
  AddNumber("branch_probability", Features.BranchProbability);
  if (Features.UnpredictableGuard)
    Known.push_back(
        {"guard", *Features.UnpredictableGuard ? "unpredictable" : "predictable", std::nullopt});
  if (!Features.Form.empty())
    Known.push_back({"form", Features.Form.str(), std::nullopt});
  static constexpr const char *StoredNames[] = {"constant", "counter", "data"};
  if (Features.Stored)
    Known.push_back({"stored", StoredNames[to_underlying(*Features.Stored)], std::nullopt});
  if (Features.KeepsLastOfEquals)
    Known.push_back({"ties", *Features.KeepsLastOfEquals ? "last" : "first", std::nullopt});
  if (Features.ElementType)
    Known.push_back({"element_type", to_string(*Features.ElementType), std::nullopt});
  AddNumber("loop_size", Features.LoopSize);
  AddNumber("register_bits", Features.RegisterBits);
  AddNumber("loop_depth", Features.LoopDepth);
  AddNumber("places", Features.Places);
  if (const std::optional<LoopOutlook> &Outlook = Features.Outlook) {
    Known.push_back({"vectorizes", Outlook->Vectorizes, std::nullopt});
    AddNumber("cost_ratio", std::optional(Outlook->CostRatio));
    AddNumber("branches_removed", std::optional(Outlook->BranchesRemoved));
    AddNumber("spare_registers", std::optional(Outlook->SpareRegisters));
  }
  return Known;
}

bool isOutlookFeature(StringRef Name) {
  return is_contained({"vectorizes", "cost_ratio", "branches_removed", "spare_registers"}, Name);
}

std::optional<double> probabilityOfTrue(const Instruction &Choice) {
  SmallVector<uint32_t, 2> Weights;
  if ((!isBranch(Choice) && !isa<SelectInst>(Choice)) || !extractBranchWeights(Choice, Weights) ||
      Weights.size() != 2)
    return std::nullopt;
  double Total = static_cast<double>(Weights[0]) + Weights[1];
  if (Total == 0)
    return std::nullopt;
  return Weights[0] / Total;
}

std::optional<double> probabilityOfReaching(const BasicBlock &Block, const Loop &L,
                                            const DominatorTree &DT) {
  const BasicBlock *Latch = L.getLoopLatch();
  if (!Latch || DT.dominates(&Block, Latch))
    return std::nullopt;

  double Probability = 1;
  for (const BasicBlock *Current = &Block; !DT.dominates(Current, Latch);) {
    const BasicBlock *Previous = Current->getSinglePredecessor();
    if (!Previous)
      return std::nullopt;
    if (!Previous->getSingleSuccessor()) {
      const Instruction *Branch = Previous->getTerminator();
      std::optional<double> True = probabilityOfTrue(*Branch);
      if (!True)
        return std::nullopt;
      Probability *= Branch->getSuccessor(0) == Current ? *True : 1 - *True;
    }
    Current = Previous;
  }
  return Probability;
}

std::optional<bool> hasUnpredictableGuard(const BasicBlock &Block, const Loop &L,
                                          const DominatorTree &DT) {
  const BasicBlock *Latch = L.getLoopLatch();
  if (!Latch || DT.dominates(&Block, Latch))
    return std::nullopt;
  return isUnpredictable(*DT.findNearestCommonDominator(&Block, Latch)->getTerminator());
}

} // namespace payoff
