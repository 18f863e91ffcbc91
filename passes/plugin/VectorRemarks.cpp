#include "VectorRemarks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

using namespace llvm;

namespace payoff {

void VectorRemarks::fired(const Decision &What, Instruction &At) const {
  remarkFired(Transform, What, At, featuresAt(At));
}

void VectorRemarks::declined(const Decision &Why, Instruction &At) const {
  remarkDeclined(Transform, Why, At, featuresAt(At));
}

LoopFeatures VectorRemarks::featuresAt(Instruction &At) const {
  Function &F = *At.getFunction();
  // Every store intrinsic takes its data first.
  Type *Data = At.getType()->isVoidTy() ? At.getOperand(0)->getType() : At.getType();
  return describeLoop(FAM.getResult<LoopAnalysis>(F).getLoopFor(At.getParent()),
                      FAM.getResult<ScalarEvolutionAnalysis>(F), Data->getScalarType());
}

} // namespace payoff
