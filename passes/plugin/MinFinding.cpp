#include "MinFinding.h"

#include "CarriedSearches.h"
#include "MinFindingAnalysis.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *MinFindingName = "min-finding";

/// Gives each select and phi that picks an index a twin that picks its element. The comparison is
/// untouched, so ties and NaNs go the way they went.
class ElementCarrier {
public:
  ElementCarrier(const MinFindingCandidate &Candidate, BasicBlock &Preheader)
      : Candidate(Candidate), Preheader(Preheader) {}

  /// Returns the header phi that always equals the reload.
  Value *build() { return twinOfPhi(*Candidate.Best); }

private:
  Value *loadFirstElement() {
    IRBuilder<> Builder(Preheader.getTerminator());
    SmallDenseMap<Value *, Value *> AtEntry;
    AtEntry[Candidate.Best] = Candidate.Best->getIncomingValueForBlock(&Preheader);
    for (Instruction *Step : Candidate.AddressSteps) {
      Instruction *Copy = Builder.Insert(Step->clone());
      for (Use &Operand : Copy->operands())
        if (Value *Replacement = AtEntry.lookup(Operand))
          Operand = Replacement;
      AtEntry[Step] = Copy;
    }
    LoadInst &Reload = *Candidate.Reload;
    LoadInst *First = Builder.CreateAlignedLoad(
        Reload.getType(), AtEntry[Reload.getPointerOperand()], Reload.getAlign(), "first");
    First->setDebugLoc(Reload.getDebugLoc());
    return First;
  }

  Value *elementAt(Value *Index, Instruction *At) {
    if (LoadInst *Element = Candidate.Elements.lookup({Index, At})) {
      // The reload made no such promises about its value.
      Element->dropPoisonGeneratingMetadata();
      return Element;
    }
    if (Value *Twin = Twins.lookup(Index))
      return Twin;
    if (auto *Select = dyn_cast<SelectInst>(Index))
      return twinOfSelect(*Select);
    return twinOfPhi(*cast<PHINode>(Index));
  }

  Value *twinOfSelect(SelectInst &Select) {
    Value *IfTrue = elementAt(Select.getTrueValue(), &Select);
    Value *IfFalse = elementAt(Select.getFalseValue(), &Select);
    return Twins[&Select] = IRBuilder<>(&Select).CreateSelect(Select.getCondition(), IfTrue,
                                                              IfFalse, "element", &Select);
  }

  Value *twinOfPhi(PHINode &Phi) {
    PHINode *Twin = IRBuilder<>(&Phi).CreatePHI(Candidate.Reload->getType(),
                                                Phi.getNumIncomingValues(), "element");
    Twins[&Phi] = Twin;
    for (auto [Index, From] : zip(Phi.incoming_values(), Phi.blocks())) {
      Value *Element = PoisonValue::get(Twin->getType());
      if (From == &Preheader)
        Element = loadFirstElement();
      else if (Candidate.L->contains(From)) // Any other predecessor is unreachable.
        Element = elementAt(Index, From->getTerminator());
      Twin->addIncoming(Element, From);
    }
    return Twin;
  }

  const MinFindingCandidate &Candidate;
  BasicBlock &Preheader;
  SmallDenseMap<Value *, Value *> Twins;
};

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

    SmallVector<std::pair<LoadInst *, Value *>> Replacements;
    for (const MinFindingCandidate &Candidate : findMinFindingCandidates(Context)) {
      if (isHeldBack(*Candidate.L))
        continue;
      if (Candidate.Obstacle) {
        remarkDeclined(MinFindingName, *Candidate.Obstacle, *Candidate.Reload, Candidate.Features);
        continue;
      }
      remarkFired(MinFindingName, {"Carried", "carried the best element in a register"},
                  *Candidate.Reload, Candidate.Features);
      BasicBlock &Preheader = Context.ensurePreheader(*Candidate.L);
      Replacements.emplace_back(Candidate.Reload, ElementCarrier(Candidate, Preheader).build());
    }

    // One candidate's reload can be another's element, as when the runner-up is tracked too.
    for (auto [Reload, Carried] : Replacements) {
      Reload->replaceAllUsesWith(Carried);
      Reload->eraseFromParent();
    }
    return Replacements.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
  }
};

StringRef formOf(const MinFindingCandidate &Candidate) {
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
