#include "EvlForms.h"
#include "EvlLanes.h"
#include "VectorLanes.h"
#include "VectorWorklist.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr Decision CancelledDirectly{"CancelledPair", "removed a reverse of a reverse"};
constexpr Decision CancelledAcross{"Cancelled", "cancelled reverses across lane-wise operations"};
constexpr Decision ReverseFeedsNothingLaneWise{"NotLaneWise",
                                               "no lane-wise operation reads the reverse"};
constexpr Decision TailLanesObserved{"TailObserved",
                                     "a result may be read beyond the explicit vector length"};
constexpr Decision MeetsOwnMirror{"BothOrdersCombined", "a value is combined with its own reverse"};
constexpr Decision NoReverseSaved{"NothingSaved",
                                  "the other lane order needs at least as many reverses"};

using InstructionSet = SmallPtrSet<Instruction *, 16>;

bool dividesAnything(Value *Divisor, bool Signed) {
  auto *Scalar = dyn_cast_or_null<ConstantInt>(scalarOfSplat(Divisor));
  return Scalar && !Scalar->isZero() && !(Signed && Scalar->isMinusOne());
}

/// A plain division also runs on the lanes beyond EVL, which reordering may turn into poison. So
/// the divisor must have a safe constant there, and keep it.
bool isReorderableDivision(Instruction &Division, Value *Evl, const InstructionSet &Reordered) {
  bool Signed = is_contained({Instruction::SDiv, Instruction::SRem}, Division.getOpcode());
  Value *Divisor = Division.getOperand(1);
  if (VPIntrinsic *Merge = asMergeWithSplat(Divisor, Evl))
    return (Reordered.contains(Merge) || readsTheSameReversed(Merge, Evl)) &&
           dividesAnything(Merge->getArgOperand(2), Signed);
  return dividesAnything(Divisor, Signed);
}

bool isPredicatedArithmetic(const VPIntrinsic &Call) {
#if LLVM_VERSION_MAJOR >= 24
  // Only those that can trap are left.
  return is_contained(
      {Intrinsic::vp_sdiv, Intrinsic::vp_udiv, Intrinsic::vp_srem, Intrinsic::vp_urem},
      Call.getIntrinsicID());
#else
  return isa<VPBinOpIntrinsic, VPCastIntrinsic, VPCmpIntrinsic>(Call) ||
         Call.getIntrinsicID() == Intrinsic::vp_select;
#endif
}

bool isLaneWiseBelowEvl(Instruction &I, Value *Evl, const InstructionSet &Reordered) {
  if (auto *Call = dyn_cast<VPIntrinsic>(&I))
    return Call->getVectorLengthParam() == Evl &&
           !Call->getAttributes().hasAttrSomewhere(Attribute::NoUndef) &&
           (isPredicatedArithmetic(*Call) || Call->getIntrinsicID() == Intrinsic::vp_gather ||
            asMergeWithSplat(Call, Evl));
  if (I.isIntDivRem())
    return isReorderableDivision(I, Evl, Reordered);
  return isHarmlessLaneWise(I);
}

bool readsOnlyBelowEvl(const Use &U, const Value *Evl) {
  auto *Call = dyn_cast<VPIntrinsic>(U.getUser());
  if (!Call || Call->getVectorLengthParam() != Evl ||
      Call->paramHasAttr(U.getOperandNo(), Attribute::NoUndef))
    return false;
  if (Call->getIntrinsicID() == Intrinsic::vp_merge)
    return U.getOperandNo() != 2;
  return Call->getIntrinsicID() != Intrinsic::experimental_vp_splice;
}

/// The lane-wise operations of a block that compute on reversed lanes, directly or not.
InstructionSet operationsOnReversedLanes(BasicBlock &Block, Value *Evl) {
  InstructionSet Found;
  auto IsReversed = [&](Value *Operand) {
    auto *Source = dyn_cast<Instruction>(Operand);
    return Source && (asEvlReverse(Source, Evl) || Found.contains(Source));
  };
  for (Instruction &I : Block)
    if (any_of(I.operand_values(), IsReversed) && isLaneWiseBelowEvl(I, Evl, Found))
      Found.insert(&I);
  return Found;
}

/// Connected lane-wise operations, which can change their lane order only all together.
class LaneWiseRegion {
public:
  LaneWiseRegion(Instruction &Seed, const InstructionSet &Eligible, Value *Evl) : Evl(Evl) {
    SmallVector<Value *> Pending{&Seed};
    InstructionSet Connected;
    while (!Pending.empty()) {
      auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
      if (!I || !Eligible.contains(I) || !Connected.insert(I).second)
        continue;
      append_range(Pending, I->operand_values());
      append_range(Pending, I->users());
    }
    for (Instruction &I : *Seed.getParent())
      if (Connected.contains(&I))
        Members.insert(&I);
    for (Instruction *Member : Members)
      for (Value *Operand : Member->operand_values())
        if (!contains(Operand) && !readsTheSameReversed(Operand, Evl))
          Inputs.insert(Operand);
  }

  [[nodiscard]] const Decision *obstacle() const {
    for (Instruction *Member : Members)
      for (const Use &U : Member->uses())
        if (!contains(U.getUser()) && !readsOnlyBelowEvl(U, Evl))
          return &TailLanesObserved;
    for (Value *Input : Inputs)
      if (VPIntrinsic *Reverse = asEvlReverse(Input, Evl))
        if (contains(Reverse->getArgOperand(0)))
          return &MeetsOwnMirror;
    return reversesSaved() > 0 ? nullptr : &NoReverseSaved;
  }

  void changeLaneOrder() {
    DenseMap<Value *, Value *> Mirrors;
    for (Instruction *Member : Members) {
      IRBuilder<> Builder(Member);
      Instruction *Mirror = Member->clone();
      for (Use &Operand : Mirror->operands()) {
        Value *&Known = Mirrors[Operand.get()];
        if (!Known)
          Known = reversedLanes(Builder, Operand.get(), Evl);
        Operand.set(Known);
      }
      Mirrors[Member] = Builder.Insert(Mirror);
      Mirror->takeName(Member);
    }
    SmallVector<WeakVH> OldInputs(Inputs.begin(), Inputs.end());
    for (Instruction *Member : reverse(Members))
      replaceWithReverseOf(*Member, Mirrors[Member], Evl);
    deleteIfUnused(OldInputs);
  }

private:
  [[nodiscard]] bool contains(Value *V) const {
    auto *I = dyn_cast<Instruction>(V);
    return I && Members.contains(I);
  }

  [[nodiscard]] int reversesSaved() const {
    int Saved = 0;
    for (Value *Input : Inputs) {
      if (!asEvlReverse(Input, Evl))
        --Saved;
      else if (all_of(Input->users(), [&](User *Reader) { return contains(Reader); }))
        ++Saved;
    }
    for (Instruction *Member : Members) {
      // Equal reverses of one value count once, as the backend merges them.
      if (any_of(Member->uses(), [&](const Use &U) { return isReversedBy(U, Evl); }))
        ++Saved;
      if (any_of(Member->uses(),
                 [&](const Use &U) { return !contains(U.getUser()) && !isReversedBy(U, Evl); }))
        --Saved;
    }
    return Saved;
  }

  Value *Evl;
  /// In program order.
  SmallSetVector<Instruction *, 16> Members;
  SmallSetVector<Value *, 8> Inputs;
};

SmallVector<LaneWiseRegion, 1> regionsReading(VPIntrinsic &Reverse) {
  Value *Evl = Reverse.getVectorLengthParam();
  InstructionSet Eligible = operationsOnReversedLanes(*Reverse.getParent(), Evl);
  SmallVector<LaneWiseRegion, 1> Regions;
  for (User *Reader : Reverse.users())
    if (Eligible.contains(cast<Instruction>(Reader)))
      Regions.emplace_back(*cast<Instruction>(Reader), Eligible, Evl);
  return Regions;
}

bool tryCancelling(VPIntrinsic &Reverse, const VectorRemarks *Remarks) {
  if (VPIntrinsic *Inner = asEvlReverse(Reverse.getArgOperand(0), Reverse.getVectorLengthParam())) {
    if (Remarks)
      Remarks->fired(CancelledDirectly, Reverse);
    Reverse.replaceAllUsesWith(Inner->getArgOperand(0));
    deleteIfUnused({WeakVH(&Reverse)});
    return true;
  }
  for (LaneWiseRegion &Region : regionsReading(Reverse)) {
    if (Region.obstacle())
      continue;
    if (Remarks)
      Remarks->fired(CancelledAcross, Reverse);
    Region.changeLaneOrder();
    return true;
  }
  return false;
}

void explainRemainingReverses(Function &F, const VectorRemarks &Remarks) {
  visitSurvivors(F, [&](Instruction &I) {
    if (VPIntrinsic *Reverse = asEvlReverse(&I)) {
      SmallVector<LaneWiseRegion, 1> Regions = regionsReading(*Reverse);
      const Decision *Obstacle = Regions.empty() ? nullptr : Regions.front().obstacle();
      Remarks.declined(Obstacle ? *Obstacle : ReverseFeedsNothingLaneWise, I);
    }
    return false;
  });
}

} // namespace

bool cancelReversePairs(Function &F, const VectorRemarks *Remarks) {
  auto Cancel = [&](Instruction &I) {
    VPIntrinsic *Reverse = asEvlReverse(&I);
    return Reverse && tryCancelling(*Reverse, Remarks);
  };
  // Every step leaves fewer reverses, so this ends.
  bool Changed = false;
  while (visitSurvivors(F, Cancel))
    Changed = true;
  if (Remarks)
    explainRemainingReverses(F, *Remarks);
  return Changed;
}

} // namespace payoff
