#include "ConditionalPromotion.h"

#include "PromotionRewrite.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *ConditionalPromotionName = "conditional-promotion";

class ConditionalPromotionPass : public OptionalPass<ConditionalPromotionPass> {
public:
  explicit ConditionalPromotionPass(GuardLowering How) : How(How) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    LoopContext Context(F, FAM);
    const TargetTransformInfo &TTI = FAM.getResult<TargetIRAnalysis>(F);
    std::vector<PromotionCandidate> Candidates = findPromotionCandidates(Context, How);

    // An access that an outer loop declined may be erased from an inner one, so report first.
    for (const PromotionCandidate &Candidate : Candidates)
      report(Candidate);

    bool Changed = false;
    for (const PromotionCandidate &Candidate : Candidates)
      if (!Candidate.Obstacle) {
        promoteToRegister(Candidate, How, Context, TTI);
        Changed = true;
      }
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  static void report(const PromotionCandidate &Candidate) {
    const Instruction &At = *Candidate.Accesses.front();
    if (Candidate.Obstacle)
      remarkDeclined(ConditionalPromotionName, *Candidate.Obstacle, At, Candidate.Features);
    else if (Candidate.Updates.empty())
      remarkFired(ConditionalPromotionName, {"Promoted", "kept the value in a register"}, At,
                  Candidate.Features);
    else
      remarkFired(ConditionalPromotionName,
                  {"PromotedReduction", "accumulated in a register and merged at the exits"}, At,
                  Candidate.Features);
  }

  GuardLowering How;
};

StringRef formOf(const PromotionCandidate &Candidate) {
  // LLVM does not vectorize a conditional minimum or maximum, as it does the other reductions.
  if (!Candidate.Updates.empty())
    return isa<MinMaxIntrinsic>(Candidate.Updates.front()) ? "extremum" : "reduction";
  if (!Candidate.hasStore())
    return "load";
  return Candidate.hasLoad() ? "recurrence" : "store";
}

/// Stock LLVM does far better with a constant or a counter than with data, which leaves less to
/// win.
StoredValue classify(Value *Stored, const Loop &L, ScalarEvolution &SE) {
  if (L.isLoopInvariant(Stored))
    return StoredValue::Constant;
  auto IsData = [&](const SCEV *Part) {
    return isa<SCEVUnknown>(Part) && !SE.isLoopInvariant(Part, &L);
  };
  return SE.isSCEVable(Stored->getType()) && !SCEVExprContains(SE.getSCEV(Stored), IsData)
             ? StoredValue::Counter
             : StoredValue::Data;
}

std::optional<StoredValue> storedBy(const PromotionCandidate &Candidate, ScalarEvolution &SE) {
  if (Candidate.hasLoad())
    return std::nullopt;
  StoredValue Most = StoredValue::Constant;
  for (Instruction *Access : Candidate.Accesses)
    Most = std::max(Most, classify(cast<StoreInst>(Access)->getValueOperand(), *Candidate.L, SE));
  return Most;
}

Sites surveyPromotions(Function &F, FunctionAnalysisManager &FAM) {
  LoopContext Context(F, FAM);
  Sites Found;
  SmallPtrSet<const Instruction *, 16> Promoted;
  for (PromotionCandidate &Candidate : findPromotionCandidates(Context, GuardLowering::Branch))
    if (!Candidate.Obstacle) {
      Candidate.Features.Form = formOf(Candidate);
      Candidate.Features.Stored = storedBy(Candidate, Context.SE);
      addSite(Found, {Candidate.L->getHeader(), Candidate.Accesses.front(), Candidate.Features});
      Promoted.insert(Candidate.Accesses.begin(), Candidate.Accesses.end());
    }
  // Most of the gain is a branch that vanishes, and another conditional effect keeps it.
  auto Stays = [&](const Instruction &I) {
    return I.mayHaveSideEffects() && !Promoted.contains(&I);
  };
  for (Site &Where : Found) {
    const Loop &L = *Context.LI.getLoopFor(Where.Header);
    for (const BasicBlock *Block : L.blocks())
      if (!Context.isOnEveryPath(*Block, L) && any_of(*Block, Stays)) {
        Where.Features.Form = "branch-stays";
        Where.Features.Stored = std::nullopt;
      }
  }
  return Found;
}

bool addConditionalPromotion(StringRef Parameter, FunctionPassManager &FPM) {
  auto How = StringSwitch<std::optional<GuardLowering>>(Parameter)
                 .Case("", GuardLowering::Branch)
                 .Case("branch", GuardLowering::Branch)
                 .Case("masked", GuardLowering::Masked)
                 .Case("select", GuardLowering::Select)
                 .Default(std::nullopt);
  if (How)
    FPM.addPass(ConditionalPromotionPass(*How));
  return How.has_value();
}

} // namespace

void registerConditionalPromotion(PassBuilder &PB) {
  // The clean-up flattens the blocks that the accesses have left, ready for the vectorizer.
  registerTransform(PB, {ConditionalPromotionName, "conditional-promotion[<branch|masked|select>]",
                         addConditionalPromotion, Placement::BeforeVectorizer,
                         "instcombine<no-verify-fixpoint>,simplifycfg,"
                         "instcombine<no-verify-fixpoint>",
                         surveyPromotions, /*Rehearsed=*/"select"});
}

} // namespace payoff
