#include "VectorMemory.h"

#include "Registration.h"
#include "VectorRules.h"
#include "VectorWorklist.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <array>

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *VectorMemoryName = "vector-memory";

struct VectorRule {
  StringRef Name;
  void (*Apply)(RuleSite &);
  /// Each round is one walk over the function. Within it, the first rule to fire on an instruction
  /// has it.
  unsigned Round;
};

// Dropping lanes can leave a single one, and accessing a single one extracts from a vector GEP.
constexpr unsigned VectorRuleRounds = 3;
constexpr std::array<VectorRule, 6> VectorRuleTable{{
    {"demanded", applyDemandedRule, 0},
    {"uniform", applyUniformRule, 1},
    {"one-lane", applyOneLaneRule, 1},
    {"consecutive", applyConsecutiveRule, 1},
    {"splat-gep", applySplatGepRule, 2},
    {"extract", applyExtractRule, 2},
}};

class VectorMemoryPass : public OptionalPass<VectorMemoryPass> {
public:
  explicit VectorMemoryPass(SmallVector<VectorRule> Rules) : Rules(std::move(Rules)) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    VectorRemarks Remarks(VectorMemoryName, FAM);
    const TargetTransformInfo &TTI = FAM.getResult<TargetIRAnalysis>(F);
    bool Changed = false;
    for (unsigned Round = 0; Round < VectorRuleRounds; ++Round)
      Changed |= visitSurvivors(
          F, [&](Instruction &I) { return applyRules(RuleSite(I, TTI, Remarks), Round); });
    if (!Changed)
      return PreservedAnalyses::all();
    // A vector induction variable that only fed addresses now only feeds itself.
    for (BasicBlock &Block : F)
      DeleteDeadPHIs(&Block);
    return PreservedAnalyses::none();
  }

private:
  bool applyRules(RuleSite Site, unsigned Round) const {
    for (const VectorRule &Rule : Rules) {
      if (Rule.Round == Round)
        Rule.Apply(Site);
      if (Site.fired())
        return true;
    }
    Site.reportReasons();
    return false;
  }

  SmallVector<VectorRule> Rules;
};

Sites surveyVectorMemory(Function &F, FunctionAnalysisManager &FAM) {
  return surveyInstructions(F, FAM, [](Instruction &I) -> Type * {
    if (auto *Gep = dyn_cast<GetElementPtrInst>(&I))
      return Gep->getType()->isVectorTy() ? Gep->getResultElementType() : nullptr;
    // Every store intrinsic takes its data first.
    Type *Data =
        isa<IntrinsicInst>(I) && I.getType()->isVoidTy() ? I.getOperand(0)->getType() : I.getType();
    return isa<IntrinsicInst>(I) && I.mayReadOrWriteMemory() && Data->isVectorTy() ? Data : nullptr;
  });
}

bool addVectorMemoryPass(StringRef Parameter, FunctionPassManager &FPM) {
  SmallVector<StringRef> Names;
  if (!Parameter.empty())
    Parameter.split(Names, ';');
  for (StringRef Name : Names)
    if (none_of(VectorRuleTable, [&](const VectorRule &Rule) { return Rule.Name == Name; }))
      return false;

  SmallVector<VectorRule> Rules;
  for (const VectorRule &Rule : VectorRuleTable)
    if (Names.empty() || is_contained(Names, Rule.Name))
      Rules.push_back(Rule);
  FPM.addPass(VectorMemoryPass(std::move(Rules)));
  return true;
}

} // namespace

void RuleSite::replaceWith(Value *Replacement) {
  SmallVector<WeakVH> Operands = watchOperands(Subject);
  if (Replacement) {
    if (isa<Instruction>(Replacement) && !Replacement->hasName())
      Replacement->takeName(&Subject);
    Subject.replaceAllUsesWith(Replacement);
  }
  Subject.eraseFromParent();
  deleteIfUnused(Operands);
}

void registerVectorMemory(PassBuilder &PB) {
  registerTransform(PB,
                    {VectorMemoryName,
                     "vector-memory, or vector-memory<RULE;...> with the rules uniform, one-lane, "
                     "consecutive, splat-gep, extract and demanded",
                     addVectorMemoryPass, Placement::Last, /*Cleanup=*/"", surveyVectorMemory});
}

} // namespace payoff
