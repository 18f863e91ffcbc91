#include "MinFindingAnalysis.h"

#include "SupportedTypes.h"
#include "Synchronization.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace payoff {
namespace {

/// Bounds the walks over address arithmetic and over nested choices.
constexpr unsigned MaxSearchDepth = 8;

constexpr Decision ArrayMayBeWritten{"MayBeWritten",
                                     "something in the loop may write the best element"};
constexpr Decision UnknownArrayMayBeWritten{
    "BaseVaries",
    "the elements are in no known array, and the loop may write memory of their type"};

/// Rewrites an address for another value of the best index.
class IndexSubstitution : public SCEVRewriteVisitor<IndexSubstitution> {
public:
  IndexSubstitution(ScalarEvolution &SE, const PHINode &Best, Value &Index)
      : SCEVRewriteVisitor(SE), Best(Best), Index(Index), Narrowed(dyn_cast<TruncInst>(&Index)) {}

  const SCEV *visitUnknown(const SCEVUnknown *Expr) {
    return isBest(Expr) ? SE.getSCEV(&Index) : Expr;
  }

  // An `int` index cut from a widened counter says that it loses no bits, but SCEV does not look.
  const SCEV *visitSignExtendExpr(const SCEVSignExtendExpr *Expr) {
    if (isBest(Expr->getOperand()) && Narrowed && Narrowed->hasNoSignedWrap())
      return SE.getTruncateOrSignExtend(SE.getSCEV(Narrowed->getOperand(0)), Expr->getType());
    return SCEVRewriteVisitor::visitSignExtendExpr(Expr);
  }

  const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *Expr) {
    if (isBest(Expr->getOperand()) && Narrowed && Narrowed->hasNoUnsignedWrap())
      return SE.getTruncateOrZeroExtend(SE.getSCEV(Narrowed->getOperand(0)), Expr->getType());
    return SCEVRewriteVisitor::visitZeroExtendExpr(Expr);
  }

private:
  bool isBest(const SCEV *Expr) const {
    const auto *Unknown = dyn_cast<SCEVUnknown>(Expr);
    return Unknown && Unknown->getValue() == &Best;
  }

  const PHINode &Best;
  Value &Index;
  const TruncInst *Narrowed;
};

/// The simple loads of a loop, without those of its inner loops. An interpreter's loop has
/// thousands of loads and of choices, so they cannot be searched anew for each.
class LoadsByAddress {
public:
  LoadsByAddress(ArrayRef<LoadInst *> All, ScalarEvolution &SE) : Unsorted(All), SE(SE) {}

  ArrayRef<LoadInst *> at(const SCEV *Address) {
    for (LoadInst *Load : std::exchange(Unsorted, {}))
      if (Load->isSimple())
        Sorted[SE.getSCEV(Load->getPointerOperand())].push_back(Load);
    auto Known = Sorted.find(Address);
    return Known == Sorted.end() ? ArrayRef<LoadInst *>() : ArrayRef(Known->second);
  }

private:
  /// Most loops never ask, so the loads are sorted on the first question.
  ArrayRef<LoadInst *> Unsorted;
  DenseMap<const SCEV *, SmallVector<LoadInst *, 1>> Sorted;
  ScalarEvolution &SE;
};

class ReloadMatcher {
public:
  ReloadMatcher(Loop &L, LoadInst &Reload, LoadsByAddress &Loads, LoopContext &Context)
      : L(L), Loads(Loads), Context(Context) {
    Found.L = &L;
    Found.Reload = &Reload;
  }

  std::optional<MinFindingCandidate> match() {
    if (!traceAddress(Found.Reload->getPointerOperand(), 0) || !Found.Best ||
        !isa<SCEVUnknown>(Context.SE.getSCEV(Found.Best)))
      return std::nullopt;
    traceIncoming(*Found.Best, 0);
    if (!IsEverKept || Found.Reload->hasMetadata(FallbackMark))
      return std::nullopt;
    Found.Features = describeLoop(&L, Context.SE, Found.Reload->getType());
    Found.Features.BranchProbability = probabilityOfNewBest();
    getUnderlyingObjects(Found.Reload->getPointerOperand(), Arrays);
    Found.BaseVaries =
        !all_of(Arrays, [&](const Value *Array) { return L.isLoopInvariant(Array); });
    Found.How = chooseCarrying();
    Found.Obstacle = findObstacle();
    return std::move(Found);
  }

private:
  bool isInLoopProper(const Instruction &I) const {
    return Context.LI.getLoopFor(I.getParent()) == &L;
  }

  /// Whether `V` is arithmetic on invariants and on one header phi, which becomes `Best`.
  bool traceAddress(Value *V, unsigned Depth) {
    if (L.isLoopInvariant(V))
      return true;
    auto *Step = cast<Instruction>(V);
    if (auto *Phi = dyn_cast<PHINode>(Step)) {
      if (Phi->getParent() != L.getHeader() || (Found.Best && Found.Best != Phi))
        return false;
      Found.Best = Phi;
      return true;
    }
    if (Depth == MaxSearchDepth || !isa<GetElementPtrInst, CastInst, BinaryOperator>(Step) ||
        !all_of(Step->operands(), [&](Value *Operand) { return traceAddress(Operand, Depth + 1); }))
      return false;
    Found.AddressSteps.insert(Step);
    return true;
  }

  void traceIncoming(PHINode &Phi, unsigned Depth) {
    for (auto [Index, From] : zip(Phi.incoming_values(), Phi.blocks()))
      if (L.contains(From))
        traceChoice(Index, From->getTerminator(), Depth);
  }

  /// Follows the selects and phis that pick the next best index, down to the indices themselves.
  void traceChoice(Value *Index, Instruction *At, unsigned Depth) {
    if (Index == Found.Best) {
      IsEverKept = true;
      return;
    }
    SmallVector<LoadInst *, 1> Elements = loadsOfElement(*Index);
    auto *Certain =
        find_if(Elements, [&](LoadInst *Load) { return Context.DT.dominates(Load, At); });
    if (Certain != Elements.end()) {
      Found.Elements[{Index, At}] = {*Certain};
      return;
    }
    auto *Choice = dyn_cast<Instruction>(Index);
    if (!Choice || !isa<SelectInst, PHINode>(Choice) || !isInLoopProper(*Choice) ||
        (isa<PHINode>(Choice) && Choice->getParent() == L.getHeader()) || Depth == MaxSearchDepth) {
      if (isNeverReloadedAt(*Index))
        Elements.clear();
      else
        MayLackElement = true;
      erase_if(Elements, [&](LoadInst *Load) { return !mayPrecede(*Load, *At); });
      Found.Elements[{Index, At}] = Elements;
      return;
    }
    if (!Visited.insert(Choice).second)
      return;
    if (auto *Select = dyn_cast<SelectInst>(Choice)) {
      traceChoice(Select->getTrueValue(), Select, Depth + 1);
      traceChoice(Select->getFalseValue(), Select, Depth + 1);
    } else {
      traceIncoming(*cast<PHINode>(Choice), Depth + 1);
    }
  }

  /// The loads of what the reload would read at `Index`.
  SmallVector<LoadInst *, 1> loadsOfElement(Value &Index) {
    ScalarEvolution &SE = Context.SE;
    const SCEV *Address = SE.getSCEV(Found.Reload->getPointerOperand());
    const SCEV *Wanted = IndexSubstitution(SE, *Found.Best, Index).visit(Address);
    // SCEV leaves some arithmetic opaque, and then the old index is still hidden in the address.
    if (SCEVExprContains(Address, [&](const SCEV *Part) {
          const auto *Opaque = dyn_cast<SCEVUnknown>(Part);
          return Opaque && Opaque->getValue() != Found.Best && !SE.isLoopInvariant(Opaque, &L);
        }))
      return {};

    return to_vector<1>(make_filter_range(Loads.at(Wanted), [&](const LoadInst *Load) {
      return Load->getType() == Found.Reload->getType();
    }));
  }

  /// Whether an iteration may run `Load`, which does not dominate `At`, on its way there.
  bool mayPrecede(const LoadInst &Load, const Instruction &At) const {
    SmallPtrSet<BasicBlock *, 1> NextIteration{L.getHeader()};
    return At.getParent() != Load.getParent() && At.getParent() != L.getHeader() &&
           isPotentiallyReachable(Load.getParent(), At.getParent(), &NextIteration);
  }

  /// Whether the branches on the way to the reload keep it from running while `Index` is the best.
  bool isNeverReloadedAt(Value &Index) const {
    ScalarEvolution &SE = Context.SE;
    return L.isLoopInvariant(&Index) &&
           SE.isKnownPredicateAt(CmpInst::ICMP_NE, SE.getSCEV(Found.Best), SE.getSCEV(&Index),
                                 Found.Reload);
  }

  std::optional<double> probabilityOfNewBest() const {
    if (Found.Elements.size() != 1)
      return std::nullopt;
    auto [Index, At] = Found.Elements.begin()->first;
    auto *Select = dyn_cast<SelectInst>(At);
    if (!Select)
      return probabilityOfReaching(*At->getParent(), L, Context.DT);
    std::optional<double> True = probabilityOfTrue(*Select);
    return True && Select->getTrueValue() != Index ? 1 - *True : True;
  }

  /// If so, a load before the loop reads nothing that the loop would not have read.
  bool firstIterationReloads() const {
    const BasicBlock *Block = Found.Reload->getParent();
    if (Block == L.getHeader())
      return all_of(
          make_range(Block->begin(), std::as_const(*Found.Reload).getIterator()),
          [](const Instruction &I) { return isGuaranteedToTransferExecutionToSuccessor(&I); });
    return L.isInnermost() && Context.isOnEveryPath(*Block, L) && alwaysFallsThrough(L);
  }

  Carrying chooseCarrying() const {
    if (MayLackElement)
      return Carrying::Lazy;
    if (firstIterationReloads())
      return Carrying::Eager;
    for (auto [Start, From] : zip(Found.Best->incoming_values(), Found.Best->blocks()))
      if (!L.contains(From) && !isNeverReloadedAt(*Start))
        return Carrying::Lazy;
    return Carrying::Guarded;
  }

  /// Whether the index moves on from where it was, as `p++` does.
  bool isCursor() const {
    const SCEV *Best = Context.SE.getSCEV(Found.Best);
    return any_of(make_first_range(Found.Elements), [&](const IndexChoice &Choice) {
      return SCEVExprContains(Context.SE.getSCEV(Choice.first),
                              [&](const SCEV *Part) { return Part == Best; });
    });
  }

  /// Whether each block outside the inner loops runs at most once in an iteration, and has room
  /// for new instructions.
  bool canTrackLoads() const {
    LoopBlocksRPO Order(&L);
    Order.perform(&Context.LI);
    return !containsIrreducibleCFG<const BasicBlock *>(Order, Context.LI) &&
           none_of(L.blocks(), [](BasicBlock *Block) { return Block->getTerminator()->isEHPad(); });
  }

  /// The element moves from one iteration to the next, so this asks about its whole array.
  bool loopMayWriteElements() const {
    AAMDNodes Tags = Found.Reload->getAAMetadata();
    for (const auto &[Choice, Elements] : Found.Elements)
      for (const LoadInst *Element : Elements)
        Tags = Tags.merge(Element->getAAMetadata());
    // Alias analysis compares the pointers of one iteration, and the best is from an earlier one.
    if (Found.BaseVaries)
      return Context.loopMayWriteType(L, *Found.Reload, Tags);
    return any_of(Arrays, [&](const Value *Array) {
      return Context.loopMayAccess(L, MemoryLocation::getBeforeOrAfter(Array, Tags),
                                   ModRefInfo::Mod);
    });
  }

  /// Why the element in memory may come to differ from the one that is carried, if it may.
  std::optional<Decision> findChangeOfElement() const {
    if (hasVolatileOrAtomic(L))
      return VolatileOrAtomicInLoop;
    if (loopMayWriteElements())
      return Found.BaseVaries ? UnknownArrayMayBeWritten : ArrayMayBeWritten;
    if (hasSynchronizingCall(L, Context.TLI))
      return SynchronizingCallInLoop;
    return std::nullopt;
  }

  std::optional<Decision> findObstacle() const {
    if (!Found.Reload->isSimple())
      return Decision{"VolatileOrAtomic", "the reload is volatile or atomic"};
    if (!canCarryInRegister(Found.Reload->getType(), Found.Reload->getDataLayout()))
      return Decision{"UnsupportedType", "an element of this type cannot be kept in a register"};
    if (Found.How != Carrying::Eager &&
        all_of(make_second_range(Found.Elements), [](const auto &Some) { return Some.empty(); }))
      return Decision{"ElementNotLoaded", "the loop picks an index without loading its element"};
    if (Found.How == Carrying::Lazy && isCursor())
      return Decision{"Cursor", "the index steps on from its last value, so this is no search"};
    if (Found.How == Carrying::Lazy && !canTrackLoads())
      return Decision{"IrregularControl", "the loop has an irreducible cycle or a catchswitch"};
    if (!canHavePreheader(L))
      return Decision{"NoPreheader", "the loop is entered by an edge that cannot be split"};
    return findChangeOfElement();
  }

  Loop &L;
  LoadsByAddress &Loads;
  LoopContext &Context;
  MinFindingCandidate Found;
  SmallPtrSet<const Instruction *, 4> Visited;
  SmallVector<const Value *> Arrays;
  bool IsEverKept = false;
  /// The reload may run at an index whose element the iteration that picked it did not load.
  bool MayLackElement = false;
};

} // namespace

std::vector<MinFindingCandidate> findMinFindingCandidates(LoopContext &Context) {
  std::vector<MinFindingCandidate> Candidates;
  for (Loop *L : Context.LI.getLoopsInPreorder()) {
    SmallVector<LoadInst *> All;
    for (BasicBlock *Block : L->blocks())
      if (Context.LI.getLoopFor(Block) == L)
        for (Instruction &I : *Block)
          if (auto *Load = dyn_cast<LoadInst>(&I))
            All.push_back(Load);
    LoadsByAddress Loads(All, Context.SE);
    for (LoadInst *Load : All)
      if (auto Found = ReloadMatcher(*L, *Load, Loads, Context).match())
        Candidates.push_back(std::move(*Found));
  }
  return Candidates;
}

} // namespace payoff
