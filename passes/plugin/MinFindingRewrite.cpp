#include "MinFindingRewrite.h"

#include "GuardedAccess.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace payoff {
namespace {

/// Gives each select and phi that picks an index a twin that picks something about that index. The
/// conditions are untouched, so ties and NaNs go the way they went.
class TwinBuilder {
public:
  /// The twin's value where a new index is picked, or the best is kept. For the latter it may
  /// return null, which means the value that the iteration began with.
  using ValueOfChoice = function_ref<Value *(const IndexChoice &)>;

  TwinBuilder(const MinFindingCandidate &Candidate, StringRef Name, Value &OnEntry,
              ValueOfChoice ValueOf)
      : Candidate(Candidate), Name(Name), OnEntry(OnEntry), ValueOf(ValueOf) {}

  /// Returns the twin of the best index, a phi of the header.
  Value *build() { return twinOfPhi(*Candidate.Best); }

private:
  Value *twinAt(Value *Index, Instruction *At) {
    IndexChoice Choice{Index, At};
    if (Index == Candidate.Best || Candidate.Elements.contains(Choice))
      if (Value *Own = ValueOf(Choice))
        return Own;
    if (Value *Twin = Twins.lookup(Index))
      return Twin;
    if (auto *Select = dyn_cast<SelectInst>(Index))
      return twinOfSelect(*Select);
    return twinOfPhi(*cast<PHINode>(Index));
  }

  Value *twinOfSelect(SelectInst &Select) {
    Value *IfTrue = twinAt(Select.getTrueValue(), &Select);
    Value *IfFalse = twinAt(Select.getFalseValue(), &Select);
    return Twins[&Select] = IRBuilder<>(&Select).CreateSelect(Select.getCondition(), IfTrue,
                                                              IfFalse, Name, &Select);
  }

  Value *twinOfPhi(PHINode &Phi) {
    PHINode *Twin =
        IRBuilder<>(&Phi).CreatePHI(OnEntry.getType(), Phi.getNumIncomingValues(), Name);
    Twins[&Phi] = Twin;
    for (auto [Index, From] : zip(Phi.incoming_values(), Phi.blocks())) {
      // From outside the loop, an edge is the preheader's or is unreachable.
      Value *Incoming = &Phi == Candidate.Best ? &OnEntry : PoisonValue::get(Twin->getType());
      if (Twin->getBasicBlockIndex(From) >= 0) // A switch can have several edges to one block.
        Incoming = Twin->getIncomingValueForBlock(From);
      else if (Candidate.L->contains(From))
        Incoming = twinAt(Index, From->getTerminator());
      Twin->addIncoming(Incoming, From);
    }
    return Twin;
  }

  const MinFindingCandidate &Candidate;
  StringRef Name;
  Value &OnEntry;
  ValueOfChoice ValueOf;
  SmallDenseMap<Value *, Value *> Twins;
};

Value *loadFirstElement(const MinFindingCandidate &Candidate, BasicBlock &Preheader) {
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
  LoadInst *First = Builder.CreateAlignedLoad(Reload.getType(), AtEntry[Reload.getPointerOperand()],
                                              Reload.getAlign(), "first");
  First->setDebugLoc(Reload.getDebugLoc());
  return First;
}

/// What can stand in for a reload.
struct CarriedValue {
  Value *Element;
  /// Whether it can in this iteration. Null if it always can.
  Value *Known;
};

CarriedValue carryWithoutFlag(const MinFindingCandidate &Candidate, BasicBlock &Preheader) {
  Value *NeverRead = PoisonValue::get(Candidate.Reload->getType());
  Value *First =
      Candidate.How == Carrying::Eager ? loadFirstElement(Candidate, Preheader) : NeverRead;
  auto ElementOf = [&](const IndexChoice &Choice) -> Value * {
    if (Choice.first == Candidate.Best)
      return nullptr;
    ArrayRef<LoadInst *> Loads = Candidate.Elements.find(Choice)->second;
    return Loads.empty() ? NeverRead : Loads.front();
  };
  return {TwinBuilder(Candidate, "element", *First, ElementOf).build(), nullptr};
}

/// Builds one of the two twins of `Carrying::Lazy`. It is `Unknown` for an index until a load of
/// that index's element runs, and `AfterLoad` of that load from then on. Which loads have run
/// depends on the path, so each index gets a stack slot, which is added to `Slots` to be promoted.
Value *buildLazyTwin(const MinFindingCandidate &Candidate, StringRef Name, Value &Unknown,
                     function_ref<Value *(LoadInst &)> AfterLoad,
                     SmallVectorImpl<AllocaInst *> &Slots) {
  BasicBlock &Header = *Candidate.L->getHeader();
  auto SlotSetBy = [&](ArrayRef<LoadInst *> Loads) {
    Slots.push_back(createEntrySlot(*Header.getParent(), Unknown.getType(), Name));
    for (LoadInst *Load : Loads)
      IRBuilder<>(Load->getNextNode()).CreateStore(AfterLoad(*Load), Slots.back());
    return Slots.back();
  };
  auto BeginIterationWith = [&](Value *Start, AllocaInst *Slot) {
    IRBuilder<>(&*Header.getFirstInsertionPt()).CreateStore(Start, Slot);
  };

  AllocaInst *OfBest = SlotSetBy(Candidate.Reload);
  auto ValueOf = [&](const IndexChoice &Choice) -> Value * {
    AllocaInst *Slot = OfBest;
    if (Choice.first != Candidate.Best) {
      Slot = SlotSetBy(Candidate.Elements.find(Choice)->second);
      BeginIterationWith(&Unknown, Slot);
    }
    return IRBuilder<>(Choice.second).CreateLoad(Unknown.getType(), Slot);
  };
  Value *Twin = TwinBuilder(Candidate, Name, Unknown, ValueOf).build();
  BeginIterationWith(Twin, OfBest);
  return Twin;
}

CarriedValue carryWithFlag(const MinFindingCandidate &Candidate,
                           SmallVectorImpl<AllocaInst *> &Slots) {
  LLVMContext &Constants = Candidate.Reload->getContext();
  return {buildLazyTwin(
              Candidate, "element", *PoisonValue::get(Candidate.Reload->getType()),
              [](LoadInst &Load) { return &Load; }, Slots),
          buildLazyTwin(
              Candidate, "known", *ConstantInt::getFalse(Constants),
              [&](LoadInst &) { return ConstantInt::getTrue(Constants); }, Slots)};
}

void reloadOnlyIfUnknown(LoadInst &Reload, const CarriedValue &Carried, LoopContext &Context) {
  BasicBlock *Skipped = Reload.getParent();
  DomTreeUpdater Updater(Context.DT, DomTreeUpdater::UpdateStrategy::Eager);
  Instruction *Fallback = SplitBlockAndInsertIfElse(
      Carried.Known, Reload.getIterator(), /*Unreachable=*/false,
      MDBuilder(Reload.getContext()).createLikelyBranchWeights(), &Updater, &Context.LI);
  PHINode *Either = IRBuilder<>(&Reload).CreatePHI(Reload.getType(), 2, "best.element");
  Reload.replaceAllUsesWith(Either);
  Reload.moveBefore(*Fallback->getParent(), Fallback->getIterator());
  Reload.setMetadata(FallbackMark, MDNode::get(Reload.getContext(), {}));
  Either->addIncoming(Carried.Element, Skipped);
  Either->addIncoming(&Reload, Reload.getParent());
}

} // namespace

void carryElements(ArrayRef<MinFindingCandidate> Candidates, LoopContext &Context) {
  SmallVector<AllocaInst *> Slots;
  SmallVector<CarriedValue> Replacements;
  for (const MinFindingCandidate &Candidate : Candidates) {
    // The reload made no such promises about its value.
    for (const auto &[Choice, Loads] : Candidate.Elements)
      for (LoadInst *Load : Loads)
        Load->dropPoisonGeneratingMetadata();
    BasicBlock &Preheader = Context.ensurePreheader(*Candidate.L);
    Replacements.push_back(Candidate.How == Carrying::Lazy
                               ? carryWithFlag(Candidate, Slots)
                               : carryWithoutFlag(Candidate, Preheader));
  }

  for (auto [Candidate, Carried] : zip(Candidates, Replacements)) {
    if (Carried.Known) {
      reloadOnlyIfUnknown(*Candidate.Reload, Carried, Context);
    } else {
      Candidate.Reload->replaceAllUsesWith(Carried.Element);
      Candidate.Reload->eraseFromParent();
    }
  }
  PromoteMemToReg(Slots, Context.DT);
}

} // namespace payoff
