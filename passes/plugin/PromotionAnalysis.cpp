#include "PromotionAnalysis.h"

#include "Sites.h"
#include "Synchronization.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace payoff {
namespace {

using AccessSet = SmallPtrSet<Instruction *, 16>;

MapVector<Value *, PromotionCandidate> groupByAddress(Loop &L, const AccessSet &Taken) {
  MapVector<Value *, PromotionCandidate> Groups;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      Value *Address = getLoadStorePointerOperand(&I);
      if (Address && L.isLoopInvariant(Address) && !Taken.contains(&I)) {
        Groups[Address].L = &L;
        Groups[Address].Accesses.push_back(&I);
      }
    }
  return Groups;
}

/// The accesses whose removal is the gain: the stores, or the loads if there is no store.
auto decidingAccesses(const PromotionCandidate &Candidate) {
  return make_filter_range(Candidate.Accesses, [Stores = Candidate.hasStore()](Instruction *I) {
    return isa<StoreInst>(I) == Stores;
  });
}

MemoryLocation sharedLocation(const PromotionCandidate &Candidate) {
  MemoryLocation Location = MemoryLocation::get(Candidate.Accesses.front());
  for (const Instruction *Access : Candidate.Accesses)
    Location.AATags = Location.AATags.merge(Access->getAAMetadata());
  return Location;
}

std::optional<Decision> findPromotionObstacle(const PromotionCandidate &Candidate,
                                              LoopContext &Context, GuardLowering How) {
  const Loop &L = *Candidate.L;
  if (any_of(decidingAccesses(Candidate),
             [&](Instruction *I) { return Context.isOnEveryPath(*I->getParent(), L); }))
    return Decision{"Unconditional", "every iteration makes the access, so it is LICM's to move"};
  if (hasVolatileOrAtomic(L))
    return VolatileOrAtomicInLoop;
  if (any_of(Candidate.Accesses,
             [&](Instruction *I) { return getLoadStoreType(I) != Candidate.type(); }))
    return Decision{"MixedTypes", "the address is accessed as more than one type"};
  if (!canGuardAccess(How, *Candidate.Accesses.front()))
    return Decision{"UnsupportedType", "the lowering cannot access this type or address space"};
  if (!canHavePreheader(L))
    return Decision{"NoPreheader", "the loop is entered by an edge that cannot be split"};
  if (L.hasNoExitBlocks() || !alwaysFallsThrough(L))
    return Decision{"HiddenExit", "the loop may unwind, or end without reaching an exit block"};

  // Memory is stale only if the loop stores, so only then do other readers matter.
  ModRefInfo Conflicts = Candidate.hasStore() ? ModRefInfo::ModRef : ModRefInfo::Mod;
  if (Context.loopMayAccess(L, sharedLocation(Candidate), Conflicts, Candidate.Accesses))
    return Decision{"MayAlias", "something else in the loop may access the address"};
  if (hasSynchronizingCall(L, Context.TLI))
    return SynchronizingCallInLoop;
  return std::nullopt;
}

bool isReorderableUpdate(const Instruction &Update, const Value &Old) {
  if (isa<MinMaxIntrinsic>(Update))
    return true;
  switch (Update.getOpcode()) {
  case Instruction::Add:
  case Instruction::Mul:
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
    return true;
  case Instruction::Sub:
    return Update.getOperand(0) == &Old;
  case Instruction::FAdd:
  case Instruction::FMul:
    return Update.hasAllowReassoc();
  case Instruction::FSub:
    return Update.hasAllowReassoc() && Update.getOperand(0) == &Old;
  default:
    return false;
  }
}

bool isSameReduction(const Instruction &A, const Instruction &B) {
  if (const auto *MinMax = dyn_cast<MinMaxIntrinsic>(&A))
    return isa<MinMaxIntrinsic>(B) &&
           cast<MinMaxIntrinsic>(B).getIntrinsicID() == MinMax->getIntrinsicID();
  return mergingOpcode(A) == mergingOpcode(B);
}

/// The operation in `*p = *p op x`, if nothing else sees its running value.
Instruction *matchUpdate(Instruction &Load, Instruction &Store) {
  if (!isa<LoadInst>(Load) || !isa<StoreInst>(Store) || Load.getParent() != Store.getParent() ||
      !Load.hasOneUse())
    return nullptr;
  Instruction *Update = Load.user_back();
  bool Matches = cast<StoreInst>(Store).getValueOperand() == Update && Update->hasOneUse() &&
                 isReorderableUpdate(*Update, Load);
  return Matches ? Update : nullptr;
}

SmallVector<Instruction *, 2> matchReduction(ArrayRef<Instruction *> Accesses) {
  SmallVector<Instruction *, 2> Updates;
  for (; !Accesses.empty(); Accesses = Accesses.drop_front(2)) {
    Instruction *Update = Accesses.size() < 2 ? nullptr : matchUpdate(*Accesses[0], *Accesses[1]);
    if (!Update || (!Updates.empty() && !isSameReduction(*Updates.front(), *Update)))
      return {};
    Updates.push_back(Update);
  }
  return Updates;
}

} // namespace

unsigned mergingOpcode(const Instruction &Update) {
  switch (Update.getOpcode()) {
  case Instruction::Sub:
    return Instruction::Add;
  case Instruction::FSub:
    return Instruction::FAdd;
  default:
    return Update.getOpcode();
  }
}

std::vector<PromotionCandidate> findPromotionCandidates(LoopContext &Context, GuardLowering How) {
  std::vector<PromotionCandidate> Candidates;
  AccessSet Taken;
  for (Loop *L : Context.LI.getLoopsInPreorder())
    for (auto &[Address, Candidate] : groupByAddress(*L, Taken)) {
      if (isHeldBack(*L))
        break;
      const Instruction *Deciding = *decidingAccesses(Candidate).begin();
      Candidate.Features = describeLoop(L, Context.SE, Candidate.type());
      const BasicBlock &Guarded = *Deciding->getParent();
      const Loop &Innermost = *Context.LI.getLoopFor(&Guarded);
      Candidate.Features.BranchProbability = probabilityOfReaching(Guarded, Innermost, Context.DT);
      Candidate.Features.UnpredictableGuard = hasUnpredictableGuard(Guarded, Innermost, Context.DT);
      Candidate.Obstacle = findPromotionObstacle(Candidate, Context, How);
      if (!Candidate.Obstacle) {
        Candidate.Updates = matchReduction(Candidate.Accesses);
        Taken.insert(Candidate.Accesses.begin(), Candidate.Accesses.end());
      }
      Candidates.push_back(std::move(Candidate));
    }
  return Candidates;
}

} // namespace payoff
