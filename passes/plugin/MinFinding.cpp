#include "MinFinding.h"

#include "CarriedSearches.h"
#include "MinFindingAnalysis.h"
#include "MinFindingRewrite.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *MinFindingName = "min-finding";

constexpr Decision CarriedElement{"Carried", "carried the best element in a register"};
constexpr Decision CarriedElementLazily{
    "CarriedLazily", "carried the best element in a register, once the loop has read it"};

class MinFindingPass : public OptionalPass<MinFindingPass> {
public:
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    LoopContext Context(F, FAM);
    for (Loop *L : Context.LI.getLoopsInPreorder())
      for (PHINode *Element : findElementsCarriedByLlvm(*L))
        if (!isHeldBack(*L))
          remarkDeclined(MinFindingName,
                         {"DoneByLlvm", "LLVM already carries the best element in a register"},
                         *Element, describeLoop(L, Context.SE, Element->getType()));

    std::vector<MinFindingCandidate> Accepted;
    for (MinFindingCandidate &Candidate : findMinFindingCandidates(Context)) {
      if (isHeldBack(*Candidate.L))
        continue;
      if (Candidate.Obstacle) {
        remarkDeclined(MinFindingName, *Candidate.Obstacle, *Candidate.Reload, Candidate.Features);
        continue;
      }
      remarkFired(MinFindingName,
                  Candidate.How == Carrying::Lazy ? CarriedElementLazily : CarriedElement,
                  *Candidate.Reload, Candidate.Features);
      Accepted.push_back(std::move(Candidate));
    }
    carryElements(Accepted, Context);
    return Accepted.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
  }
};

StringRef formOf(const MinFindingCandidate &Candidate) {
  if (Candidate.How != Carrying::Eager)
    return Candidate.How == Carrying::Lazy ? "lazy" : "guarded";
  if (Candidate.BaseVaries)
    return "linked";
  auto IsSelected = [](const auto &Element) { return isa<SelectInst>(Element.first.second); };
  if (!all_of(Candidate.Elements, IsSelected))
    return "branch";
  // Whatever turns the element into the key that is compared joins the loop-carried chain.
  auto IsCompared = [](const User *Use) { return isa<CmpInst>(Use); };
  return any_of(Candidate.Reload->users(), IsCompared) ? "select" : "keyed";
}

/// LLVM can vectorize a search for the last of equal elements, but not one for the first.
std::optional<bool> keepsLastOfEquals(const MinFindingCandidate &Candidate) {
  if (Candidate.Elements.size() != 1)
    return std::nullopt;
  auto [NewIndex, Choice] = Candidate.Elements.begin()->first;
  auto *Select = dyn_cast<SelectInst>(Choice);
  auto *Compare = Select ? dyn_cast<CmpInst>(Select->getCondition()) : nullptr;
  if (!Compare || Compare->isEquality())
    return std::nullopt;
  return Compare->isNonStrictPredicate() == (Select->getTrueValue() == NewIndex);
}

Sites surveySearches(Function &F, FunctionAnalysisManager &FAM) {
  LoopContext Context(F, FAM);
  Sites Found;
  for (MinFindingCandidate &Candidate : findMinFindingCandidates(Context))
    if (!Candidate.Obstacle) {
      Candidate.Features.Form = formOf(Candidate);
      Candidate.Features.KeepsLastOfEquals = keepsLastOfEquals(Candidate);
      addSite(Found, {Candidate.L->getHeader(), Candidate.Reload, Candidate.Features});
    }
  return Found;
}

bool addMinFinding(StringRef Parameter, FunctionPassManager &FPM) {
  if (Parameter.empty())
    FPM.addPass(MinFindingPass());
  return Parameter.empty();
}

} // namespace

void registerMinFinding(PassBuilder &PB) {
  registerTransform(PB, {MinFindingName, MinFindingName, addMinFinding, Placement::BeforeVectorizer,
                         "instcombine<no-verify-fixpoint>", surveySearches});
}

} // namespace payoff
