#include "GepReassociation.h"

#include "LoopContext.h"
#include "Remarks.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *GepReassociationName = "gep-reassociation";

/// `Outer = gep (Inner = gep Base, ...), ...`, where `Outer` is in the loop `L`.
struct GepChain {
  GetElementPtrInst *Inner;
  GetElementPtrInst *Outer;
  Loop *L;
  LoopFeatures Features;
  /// Why the order must stay, if it must.
  std::optional<Decision> Obstacle;
};

bool hasInvariantIndices(const GetElementPtrInst &Gep, const Loop &L) {
  return all_of(Gep.indices(), [&](const Value *Index) { return L.isLoopInvariant(Index); });
}

/// The type that is loaded or stored at the address, since `i8` GEPs do not tell.
Type *typeAccessedAt(GetElementPtrInst &Address) {
  for (User *Access : Address.users())
    if (getLoadStorePointerOperand(Access) == &Address)
      return getLoadStoreType(Access);
  return Address.getResultElementType();
}

/// Describes each loop as it was before its first rewrite.
class GepContext : public LoopContext {
public:
  using LoopContext::LoopContext;

  LoopFeatures featuresOf(const GepChain &Chain) {
    auto [Entry, IsNew] = Described.try_emplace(Chain.L);
    if (IsNew)
      Entry->second = describeLoop(Chain.L, SE, nullptr);
    Entry->second.ElementType = typeAccessedAt(*Chain.Outer);
    return Entry->second;
  }

private:
  DenseMap<const Loop *, LoopFeatures> Described;
};

std::optional<GepChain> matchGepChain(Value *V, GepContext &Context) {
  auto *Outer = dyn_cast<GetElementPtrInst>(V);
  auto *Inner = Outer ? dyn_cast<GetElementPtrInst>(Outer->getPointerOperand()) : nullptr;
  Loop *L = Inner ? Context.LI.getLoopFor(Outer->getParent()) : nullptr;
  if (!L)
    return std::nullopt;
  return GepChain{Inner, Outer, L, {}, std::nullopt};
}

/// A varying step followed by an invariant one.
std::optional<GepChain> findChainToHoist(GetElementPtrInst &Outer, GepContext &Context) {
  std::optional<GepChain> Chain = matchGepChain(&Outer, Context);
  if (!Chain || !hasInvariantIndices(Outer, *Chain->L) ||
      hasInvariantIndices(*Chain->Inner, *Chain->L))
    return std::nullopt;

  Chain->Features = Context.featuresOf(*Chain);
  if (!Chain->L->isLoopInvariant(Chain->Inner->getPointerOperand()))
    Chain->Obstacle = {"BaseVaries", "the base pointer changes in the loop"};
  else if (!Chain->Inner->hasOneUse())
    Chain->Obstacle = {"InnerHasOtherUses", "the inner GEP would have to stay for another use"};
  else if (!canHavePreheader(*Chain->L))
    Chain->Obstacle = {"NoPreheader", "the loop is entered by an edge that cannot be split"};
  return Chain;
}

/// An invariant step before a loop, followed by a varying one in it. Unrolling has copied what was
/// the one use, so there is a chain for each copy.
SmallVector<GepChain> findChainsToSink(GetElementPtrInst &Inner, GepContext &Context) {
  SmallVector<GepChain> Chains;
  for (User *Outer : Inner.users()) {
    std::optional<GepChain> Chain = matchGepChain(Outer, Context);
    if (!Chain || Chain->L->contains(&Inner) || hasInvariantIndices(*Chain->Outer, *Chain->L))
      continue;
    Chain->Features = Context.featuresOf(*Chain);
    Chains.push_back(*Chain);
  }
  // A peeled or remainder iteration outside the loop is one more such copy.
  if (!all_of(Inner.users(), IsaPred<GetElementPtrInst>))
    for (GepChain &Chain : Chains)
      Chain.Obstacle = {"InnerHasOtherUses", "the inner GEP would have to stay for another use"};
  return Chains;
}

/// The new midpoint lies between the base and the result only if both steps go forwards.
bool staysInBounds(const GepChain &Chain, const DominatorTree &DT) {
  SimplifyQuery Query(Chain.Outer->getDataLayout(), &DT, /*AC=*/nullptr, Chain.Outer);
  auto StepsForwards = [&](const GetElementPtrInst *Gep) {
    return Gep->isInBounds() && all_of(Gep->indices(), [&](const Value *Index) {
             return isKnownNonNegative(Index, Query);
           });
  };
  return StepsForwards(Chain.Inner) && StepsForwards(Chain.Outer);
}

/// The copies of an unrolled chain all hoist the same step, and no pass follows to merge them.
Instruction *reuseEarlierCopy(Instruction *Step) {
  for (Instruction &Earlier : make_range(Step->getParent()->begin(), Step->getIterator()))
    if (Earlier.isIdenticalTo(Step)) {
      Step->eraseFromParent();
      return &Earlier;
    }
  return Step;
}

/// Applies the outer step first, just before `FirstStepAt`, and the inner step in its place.
void swapGepChain(const GepChain &Chain, Instruction &FirstStepAt, const DominatorTree &DT) {
  bool InBounds = staysInBounds(Chain, DT);
  auto ApplyStep = [&](GetElementPtrInst &Step, Value *Base, Instruction &Before) {
    auto *Gep = GetElementPtrInst::Create(Step.getSourceElementType(), Base,
                                          SmallVector<Value *>(Step.indices()));
    Gep->setIsInBounds(InBounds);
    return IRBuilder<>(&Before).Insert(Gep);
  };
  Instruction *Midpoint = ApplyStep(*Chain.Outer, Chain.Inner->getPointerOperand(), FirstStepAt);
  Midpoint->setName("swapped");
  if (!Chain.L->contains(Midpoint))
    Midpoint = reuseEarlierCopy(Midpoint);
  Value *Result = ApplyStep(*Chain.Inner, Midpoint, *Chain.Outer);
  Result->takeName(Chain.Outer);
  Chain.Outer->replaceAllUsesWith(Result);
  Chain.Outer->eraseFromParent();
  if (Chain.Inner->use_empty())
    Chain.Inner->eraseFromParent();
}

/// Reports the decision, and returns whether to rewrite.
bool decideOnChain(const GepChain &Chain, const Decision &Rewrite) {
  if (isHeldBack(*Chain.Outer))
    return false;
  if (Chain.Obstacle)
    remarkDeclined(GepReassociationName, *Chain.Obstacle, *Chain.Outer, Chain.Features);
  else
    remarkFired(GepReassociationName, Rewrite, *Chain.Outer, Chain.Features);
  return !Chain.Obstacle;
}

/// Every reachable GEP, each after the one it is based on.
SmallVector<GetElementPtrInst *> gepsInOrder(Function &F) {
  SmallVector<GetElementPtrInst *> Geps;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (auto *Gep = dyn_cast<GetElementPtrInst>(&I))
        Geps.push_back(Gep);
  return Geps;
}

// The two walks go in opposite orders, so that a longer chain is swapped one link after another
// and only GEPs that have been visited are erased.

bool hoistInvariantSteps(Function &F, GepContext &Context) {
  bool Changed = false;
  for (GetElementPtrInst *Outer : gepsInOrder(F)) {
    std::optional<GepChain> Chain = findChainToHoist(*Outer, Context);
    if (Chain && decideOnChain(*Chain, {"Hoisted", "moved the invariant step out of the loop"})) {
      swapGepChain(*Chain, *Context.ensurePreheader(*Chain->L).getTerminator(), Context.DT);
      Changed = true;
    }
  }
  return Changed;
}

bool sinkInvariantSteps(Function &F, GepContext &Context) {
  bool Changed = false;
  SmallVector<GetElementPtrInst *> Geps = gepsInOrder(F);
  for (GetElementPtrInst *Inner : reverse(Geps))
    for (const GepChain &Chain : findChainsToSink(*Inner, Context))
      if (decideOnChain(Chain, {"Sunk", "moved the invariant step into the loop"})) {
        swapGepChain(Chain, *Chain.Outer, Context.DT);
        Changed = true;
      }
  return Changed;
}

class GepReassociationPass : public OptionalPass<GepReassociationPass> {
public:
  explicit GepReassociationPass(bool Undo) : Undo(Undo) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    GepContext Context(F, FAM);
    bool Changed = Undo ? sinkInvariantSteps(F, Context) : hoistInvariantSteps(F, Context);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  bool Undo;
};

Sites surveyChains(Function &F, FunctionAnalysisManager &FAM) {
  Sites Found = surveyInstructions(F, FAM, [](Instruction &I) -> Type * {
    auto *Outer = dyn_cast<GetElementPtrInst>(&I);
    return Outer && isa<GetElementPtrInst>(Outer->getPointerOperand())
               ? Outer->getResultElementType()
               : nullptr;
  });
  llvm::erase_if(Found, [](const Site &Where) { return !Where.Header; });
  return Found;
}

bool addGepReassociation(StringRef Parameter, FunctionPassManager &FPM) {
  if (!Parameter.empty() && Parameter != "undo")
    return false;
  FPM.addPass(GepReassociationPass(/*Undo=*/!Parameter.empty()));
  return true;
}

} // namespace

void registerGepReassociation(PassBuilder &PB) {
  // LICM redoes what `undo` undoes and InstCombine reorders constant steps, so both come earlier.
  registerTransform(PB, {GepReassociationName, "gep-reassociation[<undo>]", addGepReassociation,
                         Placement::Last, /*Cleanup=*/"", surveyChains});
}

} // namespace payoff
