#include "PromotionRewrite.h"

#include "LlvmVersions.h"
#include "PhiReuse.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace payoff {
namespace {

Constant *reductionIdentity(const Instruction &Update) {
  if (const auto *MinMax = dyn_cast<MinMaxIntrinsic>(&Update))
    return ConstantExpr::getIntrinsicIdentity(MinMax->getIntrinsicID(), Update.getType());
  return ConstantExpr::getBinOpIdentity(mergingOpcode(Update), Update.getType());
}

Value *mergeReduction(IRBuilder<> &Builder, const Instruction &Update, Value *Old, Value *Partial) {
  if (const auto *MinMax = dyn_cast<MinMaxIntrinsic>(&Update))
    return Builder.CreateBinaryIntrinsic(MinMax->getIntrinsicID(), Old, Partial);
  return Builder.CreateBinOp(static_cast<Instruction::BinaryOps>(mergingOpcode(Update)), Old,
                             Partial);
}

/// The conditional branch that alone leads to `Block`, if there is one.
ConditionalBranch *guardOf(BasicBlock &Block) {
  BasicBlock *Previous = Block.getSinglePredecessor();
  return Previous ? asConditionalBranch(*Previous->getTerminator()) : nullptr;
}

/// Writes the new code against stack slots, which then become SSA values.
class PromotionRewriter {
public:
  PromotionRewriter(const PromotionCandidate &Candidate, GuardLowering How, LoopContext &Context,
                    const TargetTransformInfo &TTI)
      : Candidate(Candidate), L(*Candidate.L), How(How), Context(Context),
        Memory(How, Candidate.Accesses, Context, TTI), Builder(L.getHeader()),
        IsReduction(!Candidate.Updates.empty()), OnlyStores(!Candidate.hasLoad()) {}

  void run() {
    Builder.SetInsertPoint(Context.ensurePreheader(L).getTerminator());
    formDedicatedExitBlocks(&L, &Context.DT, &Context.LI, /*MSSAU=*/nullptr,
                            /*PreserveLCSSA=*/false);
    Value *Initial = IsReduction ? reductionIdentity(*Candidate.Updates.front())
                                 : Builder.CreateFreeze(PoisonValue::get(Candidate.type()));
    Register = createSlot(Initial, "promoted");
    Dirty = createSlot(Builder.getFalse(), "dirty");
    Valid = everyLoadPrecedesAStore() ? Dirty : createSlot(Builder.getFalse(), "valid");

    // Partial results from the identity may overflow where those from memory did not.
    for (Instruction *Update : Candidate.Updates)
      if (!Update->getType()->isFPOrFPVectorTy())
        Update->dropPoisonGeneratingAnnotations();

    if (Candidate.hasStore())
      writeBackAtExits();
    for (Instruction *Access : Candidate.Accesses)
      replaceAccess(*Access);

    SmallVector<PHINode *> Existing(make_pointer_range(L.getHeader()->phis()));
    PromoteMemToReg(Slots, Context.DT);
    // Addresses under one condition can share a flag. And where LICM hoisted the load but could not
    // sink the store, the loop carries the value already: a copy would hide it from the vectorizer.
    reuseExistingPhis(*L.getHeader(), Existing, OnlyStores ? Initial : nullptr);
  }

private:
  AllocaInst *createSlot(Value *Initial, const Twine &Name) {
    Slots.push_back(createEntrySlot(*L.getHeader()->getParent(), Initial->getType(), Name));
    Builder.CreateStore(Initial, Slots.back());
    return Slots.back();
  }

  Value *read(AllocaInst *Slot) { return Builder.CreateLoad(Slot->getAllocatedType(), Slot); }

  /// If so, the register is valid just when it is dirty, and one flag serves for both.
  bool everyLoadPrecedesAStore() const {
    return all_of(Candidate.Accesses, [&](const Instruction *Load) {
      return isa<StoreInst>(Load) || any_of(Candidate.Accesses, [&](const Instruction *Store) {
               return isa<StoreInst>(Store) && Store->getParent() == Load->getParent() &&
                      Load->comesBefore(Store);
             });
    });
  }

  void replaceAccess(Instruction &Access) {
    if (isa<LoadInst>(Access) && !IsReduction)
      loadUnlessValid(Access);
    Builder.SetInsertPoint(&Access);
    if (auto *Store = dyn_cast<StoreInst>(&Access)) {
      Builder.CreateStore(Store->getValueOperand(), Register);
      markDirty(*Store);
    } else {
      Access.replaceAllUsesWith(read(Register));
    }
    if (Valid != Dirty)
      Builder.CreateStore(Builder.getTrue(), Valid);
    Access.eraseFromParent();
  }

  Value *leadsTo(ConditionalBranch &Guard, const BasicBlock &Block) {
    Value *Condition = Guard.getCondition();
    return Guard.getSuccessor(0) == &Block ? Condition : Builder.CreateNot(Condition);
  }

  void markDirty(StoreInst &Store) {
    // The vectorizer knows `dirty |= condition` as a reduction. That sets the flag before the block
    // runs, which would mislead a load in it.
    ConditionalBranch *Guard = IsReduction || OnlyStores ? guardOf(*Store.getParent()) : nullptr;
    if (!Guard) {
      Builder.CreateStore(Builder.getTrue(), Dirty);
      return;
    }
    IRBuilder<>::InsertPointGuard Restore(Builder);
    Builder.SetInsertPoint(Guard);
    Value *Taken = leadsTo(*Guard, *Store.getParent());
    Builder.CreateStore(Builder.CreateOr(read(Dirty), Taken), Dirty);
  }

  /// Reads memory only when the original load is the loop's first access to run.
  void loadUnlessValid(Instruction &Load) {
    // The branch-free lowerings move above the load's own branch, so that it too can be flattened.
    ConditionalBranch *Guard = How == GuardLowering::Branch ? nullptr : guardOf(*Load.getParent());
    Builder.SetInsertPoint(Guard ? Guard : &Load);
    Value *Needed = Builder.CreateNot(read(Valid));
    if (Guard)
      Needed = Builder.CreateAnd(Needed, leadsTo(*Guard, *Load.getParent()));
    Builder.CreateStore(Memory.load(Builder, Needed, read(Register)), Register);
  }

  void writeBackAtExits() {
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits) {
      Builder.SetInsertPoint(&*Exit->getFirstInsertionPt());
      Value *Final = read(Register);
      if (IsReduction)
        Memory.update(Builder, read(Dirty), [&](Value *Old) {
          return mergeReduction(Builder, *Candidate.Updates.front(), Old, Final);
        });
      else
        Memory.store(Builder, read(Dirty), Final);
    }
  }

  const PromotionCandidate &Candidate;
  Loop &L;
  GuardLowering How;
  LoopContext &Context;
  GuardedAccess Memory;
  IRBuilder<> Builder;
  bool IsReduction;
  bool OnlyStores;
  SmallVector<AllocaInst *, 3> Slots;
  /// The address's value, or a reduction's partial result.
  AllocaInst *Register = nullptr;
  /// Whether the original loop would have stored by now.
  AllocaInst *Dirty = nullptr;
  /// Whether `Register` has been loaded or stored.
  AllocaInst *Valid = nullptr;
};

} // namespace

void promoteToRegister(const PromotionCandidate &Candidate, GuardLowering How, LoopContext &Context,
                       const TargetTransformInfo &TTI) {
  PromotionRewriter(Candidate, How, Context, TTI).run();
}

} // namespace payoff
