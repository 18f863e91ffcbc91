#include "VectorSequence.h"

#include "VectorLanes.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace payoff {
namespace {

#if LLVM_VERSION_MAJOR >= 20
constexpr Intrinsic::ID StepVectorId = Intrinsic::stepvector;
#else
constexpr Intrinsic::ID StepVectorId = Intrinsic::experimental_stepvector;
#endif

constexpr unsigned SequenceBits = 64;
constexpr unsigned SequenceSearchDepth = 12;

/// One level of a sequence: lane `i` is `Scalar + Start + i * Step` plus the terms.
struct LaneExpansion {
  Value *Scalar = nullptr;
  uint64_t Start = 0;
  uint64_t Step = 0;
  SmallVector<LaneTerm, 2> Terms;
};

LaneExpansion expansionOfTerms(ArrayRef<LaneTerm> Terms) {
  LaneExpansion Sum;
  append_range(Sum.Terms, Terms);
  return Sum;
}

uint64_t widenConstant(const APInt &Lane, Widening How) {
  return How == Widening::Unsigned ? Lane.getZExtValue() : Lane.getSExtValue();
}

std::optional<LaneExpansion> expandConstantLanes(Constant &Vector, Widening How) {
  auto *Shape = dyn_cast<FixedVectorType>(Vector.getType());
  if (!Shape)
    return std::nullopt;
  LaneExpansion Result;
  for (unsigned Index = 0; Index < Shape->getNumElements(); ++Index) {
    auto *Lane = dyn_cast_or_null<ConstantInt>(Vector.getAggregateElement(Index));
    if (!Lane)
      return std::nullopt;
    uint64_t Wide = widenConstant(Lane->getValue(), How);
    if (Index == 0)
      Result.Start = Wide;
    else if (Index == 1)
      Result.Step = Wide - Result.Start;
    else if (Wide != Result.Start + (Index * Result.Step))
      return std::nullopt;
  }
  return Result;
}

/// Whether widening the result of `I` is the same as widening its operands.
bool commutesWithWidening(const Instruction &I, Widening How) {
  return How == Widening::Wrapping ||
         (How == Widening::Signed ? I.hasNoSignedWrap() : I.hasNoUnsignedWrap());
}

std::optional<LaneExpansion> expandScaling(Instruction &I, Widening How) {
  auto *Amount = dyn_cast_or_null<ConstantInt>(scalarOfSplat(I.getOperand(1)));
  if (!Amount || !commutesWithWidening(I, How))
    return std::nullopt;
  if (I.getOpcode() == Instruction::Mul)
    return expansionOfTerms({{I.getOperand(0), How, widenConstant(Amount->getValue(), How)}});
  if (Amount->getValue().uge(Amount->getBitWidth()))
    return std::nullopt;
  return expansionOfTerms({{I.getOperand(0), How, uint64_t{1} << Amount->getZExtValue()}});
}

std::optional<LaneExpansion> expandOperation(Instruction &I, Widening How) {
  auto OnlyIf = [](bool Holds, ArrayRef<LaneTerm> Terms) {
    return Holds ? std::optional(expansionOfTerms(Terms)) : std::nullopt;
  };
  auto Operand = [&](unsigned Index, Widening As, uint64_t Factor = 1) {
    return LaneTerm{I.getOperand(Index), As, Factor};
  };
  switch (I.getOpcode()) {
  case Instruction::Add:
    return OnlyIf(commutesWithWidening(I, How), {Operand(0, How), Operand(1, How)});
  case Instruction::Sub:
    return OnlyIf(commutesWithWidening(I, How), {Operand(0, How), Operand(1, How, UINT64_MAX)});
  case Instruction::Or:
    return OnlyIf(cast<PossiblyDisjointInst>(I).isDisjoint(), {Operand(0, How), Operand(1, How)});
  case Instruction::Mul:
  case Instruction::Shl:
    return expandScaling(I, How);
  case Instruction::Trunc:
    return OnlyIf(commutesWithWidening(I, How), {Operand(0, How)});
  case Instruction::SExt:
    return OnlyIf(How != Widening::Unsigned, {Operand(0, Widening::Signed)});
  case Instruction::ZExt:
    // The source of a `zext nneg` was signed, so signed is how it is known not to wrap.
    return expansionOfTerms({Operand(0, I.hasNonNeg() ? Widening::Signed : Widening::Unsigned)});
  default:
    return std::nullopt;
  }
}

std::optional<LaneExpansion> expandLanes(Value *V, Widening How) {
  unsigned Bits = V->getType()->getScalarSizeInBits();
  if (Bits > SequenceBits)
    return std::nullopt;
  LaneExpansion Leaf;
  Leaf.Scalar = V->getType()->isVectorTy() ? scalarOfSplat(V) : V;
  if (Leaf.Scalar)
    return Leaf;
  if (auto *Lanes = dyn_cast<Constant>(V))
    return expandConstantLanes(*Lanes, How);
  if (auto *Call = dyn_cast<IntrinsicInst>(V)) {
    // A long vector has more lanes than a narrower type can number.
    Leaf.Step = 1;
    return Call->getIntrinsicID() == StepVectorId && Bits >= 32 ? std::optional(Leaf)
                                                                : std::nullopt;
  }
  auto *I = dyn_cast<Instruction>(V);
  return I ? expandOperation(*I, How) : std::nullopt;
}

class LaneStepFinder {
public:
  std::optional<uint64_t> ofSum(ArrayRef<LaneTerm> Terms, unsigned Depth) {
    uint64_t Sum = 0;
    for (const LaneTerm &Term : Terms) {
      std::optional<uint64_t> Step = ofValue(Term.Source, Term.How, Depth + 1);
      if (!Step)
        return std::nullopt;
      Sum += *Step * Term.Factor;
    }
    return Sum;
  }

private:
  std::optional<uint64_t> ofValue(Value *V, Widening How, unsigned Depth) {
    if (Depth > SequenceSearchDepth)
      return std::nullopt;
    if (isa<PHINode>(V) && V->getType()->isVectorTy())
      return ofPhi(*cast<PHINode>(V), How, Depth);
    std::optional<LaneExpansion> Parts = expandLanes(V, How);
    if (!Parts)
      return std::nullopt;
    std::optional<uint64_t> Step = ofSum(Parts->Terms, Depth);
    return Step ? std::optional(*Step + Parts->Step) : std::nullopt;
  }

  /// By induction: takes the step from a way in that does not depend on the phi, and shows that
  /// every way in then keeps it.
  std::optional<uint64_t> ofPhi(PHINode &Phi, Widening How, unsigned Depth) {
    std::pair Key(&Phi, How);
    if (auto Open = Assumed.find(Key); Open != Assumed.end())
      return Open->second;
    if (Phi.getNumIncomingValues() > 2 ||
        any_of(Phi.blocks(), [](BasicBlock *From) { return From->getTerminator()->isEHPad(); }))
      return std::nullopt;

    std::optional<uint64_t> Step;
    Assumed[Key] = std::nullopt;
    for (Value *Incoming : Phi.incoming_values())
      if (!Step)
        Step = ofValue(Incoming, How, Depth + 1);
    Assumed[Key] = Step;
    bool Kept = Step && all_of(Phi.incoming_values(), [&](Value *Incoming) {
                  return ofValue(Incoming, How, Depth + 1) == Step;
                });
    Assumed.erase(Key);
    return Kept ? Step : std::nullopt;
  }

  DenseMap<std::pair<PHINode *, Widening>, std::optional<uint64_t>> Assumed;
};

bool isConstantZero(Value *V) { return isa<ConstantInt>(V) && cast<ConstantInt>(V)->isZero(); }

Value *addUnlessZero(IRBuilderBase &Builder, Value *Left, Value *Right) {
  if (isConstantZero(Left))
    return Right;
  return isConstantZero(Right) ? Left : Builder.CreateAdd(Left, Right);
}

class LaneStartEmitter {
public:
  Value *ofSum(IRBuilderBase &Builder, ArrayRef<LaneTerm> Terms, uint64_t Addend) {
    Value *Sum = Builder.getInt64(0);
    for (const LaneTerm &Term : Terms) {
      Value *Start = ofValue(Builder, Term.Source, Term.How);
      if (Term.Factor != 1)
        Start = Builder.CreateMul(Start, Builder.getInt64(Term.Factor));
      Sum = addUnlessZero(Builder, Sum, Start);
    }
    return addUnlessZero(Builder, Sum, Builder.getInt64(Addend));
  }

private:
  Value *ofValue(IRBuilderBase &Builder, Value *V, Widening How) {
    if (isa<PHINode>(V) && V->getType()->isVectorTy())
      return ofPhi(*cast<PHINode>(V), How);
    std::optional<LaneExpansion> Parts = expandLanes(V, How);
    if (!Parts)
      llvm_unreachable("finding the step expanded the same values");
    if (Parts->Scalar)
      return Builder.CreateIntCast(Parts->Scalar, Builder.getInt64Ty(), How != Widening::Unsigned);
    return ofSum(Builder, Parts->Terms, Parts->Start);
  }

  Value *ofPhi(PHINode &Phi, Widening How) {
    if (PHINode *Known = Starts.lookup({&Phi, How}))
      return Known;
    IRBuilder<> Builder(&Phi);
    PHINode *Start = Builder.CreatePHI(Builder.getInt64Ty(), Phi.getNumIncomingValues(), "start");
    Starts[{&Phi, How}] = Start;
    for (BasicBlock *From : Phi.blocks()) {
      Builder.SetInsertPoint(From->getTerminator());
      bool Repeated = Start->getBasicBlockIndex(From) >= 0;
      Start->addIncoming(Repeated ? Start->getIncomingValueForBlock(From)
                                  : ofValue(Builder, Phi.getIncomingValueForBlock(From), How),
                         From);
    }
    return Start;
  }

  DenseMap<std::pair<PHINode *, Widening>, PHINode *> Starts;
};

/// Adds the byte offset of `Gep` to the terms and the addend, unless it depends on `vscale`.
bool collectGepTerms(GEPOperator &Gep, const DataLayout &DL, SmallVectorImpl<LaneTerm> &Terms,
                     uint64_t &Addend) {
  unsigned IndexBits = DL.getIndexTypeSizeInBits(Gep.getType());
  for (auto Level = gep_type_begin(Gep); Level != gep_type_end(Gep); ++Level) {
    Value *Index = Level.getOperand();
    StructType *Record = Level.getStructTypeOrNull();
    TypeSize Bytes = Record ? DL.getStructLayout(Record)->getElementOffset(
                                  cast<Constant>(Index)->getUniqueInteger().getZExtValue())
                            : Level.getSequentialElementStride(DL);
    if (Bytes.isScalable())
      return false;
    bool Narrow = Index->getType()->getScalarSizeInBits() < IndexBits;
    if (Record)
      Addend += Bytes.getFixedValue();
    else
      Terms.push_back(
          {Index, Narrow ? Widening::Signed : Widening::Wrapping, Bytes.getFixedValue()});
  }
  return true;
}

} // namespace

std::optional<LaneSequence> LaneSequence::of(ArrayRef<LaneTerm> Terms, uint64_t Addend) {
  std::optional<uint64_t> Step = LaneStepFinder().ofSum(Terms, 0);
  if (!Step)
    return std::nullopt;
  LaneSequence Sequence;
  append_range(Sequence.Terms, Terms);
  Sequence.Addend = Addend;
  Sequence.Step = *Step;
  return Sequence;
}

Value *LaneSequence::emitStart(IRBuilderBase &Builder) const {
  return LaneStartEmitter().ofSum(Builder, Terms, Addend);
}

std::optional<AddressSequence> AddressSequence::of(Value *Pointers, const DataLayout &DL) {
  SmallVector<LaneTerm> Terms;
  uint64_t Addend = 0;
  while (Pointers->getType()->isVectorTy()) {
    if (Value *Scalar = scalarOfSplat(Pointers)) {
      Pointers = Scalar;
      break;
    }
    auto *Gep = dyn_cast<GEPOperator>(Pointers);
    if (!Gep || !collectGepTerms(*Gep, DL, Terms, Addend))
      return std::nullopt;
    Pointers = Gep->getPointerOperand();
  }

  AddressSequence Sequence;
  Sequence.Base = Pointers;
  Sequence.IndexType = cast<IntegerType>(DL.getIndexType(Pointers->getType()));
  std::optional<LaneSequence> Offsets = LaneSequence::of(Terms, Addend);
  if (!Offsets || Sequence.IndexType->getBitWidth() > SequenceBits)
    return std::nullopt;
  Sequence.Offsets = *Offsets;
  return Sequence;
}

bool AddressSequence::hasStep(uint64_t Bytes) const {
  return (Offsets.step() & IndexType->getBitMask()) == Bytes;
}

Value *AddressSequence::emitStart(IRBuilderBase &Builder) const {
  Value *Offset = Builder.CreateTrunc(Offsets.emitStart(Builder), IndexType);
  return isConstantZero(Offset) ? Base : Builder.CreatePtrAdd(Base, Offset);
}

} // namespace payoff
