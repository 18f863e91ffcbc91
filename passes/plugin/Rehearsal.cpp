#include "Rehearsal.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"

#include <cmath>

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *RehearsedMark = "payoff.rehearsed";
constexpr const char *VectorizedMark = "llvm.loop.isvectorized";

/// One copy of a loop, after the vectorizer. The figures are for one iteration of the source's
/// loop.
struct LoopShape {
  unsigned Lanes;
  double Cost, Branches;
  int64_t SpareRegisters;
};

unsigned lanesOf(const Loop &L, const TargetTransformInfo &TTI) {
  std::optional<unsigned> Fewest;
  if (getBooleanLoopAttribute(&L, VectorizedMark))
    for (const BasicBlock *Block : L.blocks())
      for (const Instruction &I : *Block)
        if (const auto *Vector = dyn_cast<VectorType>(I.getType())) {
          ElementCount Count = Vector->getElementCount();
          unsigned Scale = Count.isScalable() ? TTI.getVScaleForTuning().value_or(1) : 1;
          // An interleaved access is wider than the loop.
          Fewest = std::min(Fewest.value_or(UINT_MAX), Count.getKnownMinValue() * Scale);
        }
  return Fewest.value_or(1);
}

/// The integers and pointers that are live throughout the loop.
int64_t integersHeldBy(const Loop &L) {
  SmallPtrSet<const Value *, 32> Held;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (isa<PHINode>(I) && Block == L.getHeader()) {
        Held.insert(&I);
        continue;
      }
      for (const Value *Operand : I.operands())
        if (isa<Instruction, Argument>(Operand) && !isa<AllocaInst>(Operand) &&
            L.isLoopInvariant(Operand))
          Held.insert(Operand);
    }
  return count_if(Held, [](const Value *Live) { return Live->getType()->isIntOrPtrTy(); });
}

LoopShape shapeOf(const Loop &L, const TargetTransformInfo &TTI, const BlockFrequencyInfo &BFI) {
  auto Frequency = [&](const BasicBlock *Block) {
    return std::max(1.0, static_cast<double>(BFI.getBlockFreq(Block).getFrequency()));
  };
  int64_t Registers = TTI.getNumberOfRegisters(TTI.getRegisterClassForType(/*Vector=*/false));
  LoopShape Shape{lanesOf(L, TTI), 0, 0, Registers - integersHeldBy(L)};
  for (const BasicBlock *Block : L.blocks()) {
    double Runs = Frequency(Block) / Frequency(L.getHeader()) / Shape.Lanes;
    for (const Instruction &I : *Block)
      if (InstructionCost Cost =
              TTI.getInstructionCost(&I, TargetTransformInfo::TCK_RecipThroughput);
          Cost.isValid())
        Shape.Cost += Runs * static_cast<double>(*std::optional<int64_t>(Cost.getValue()));
    if (Block->getTerminator()->getNumSuccessors() > 1 && !L.isLoopLatch(Block))
      Shape.Branches += 1.0 / Shape.Lanes;
  }
  return Shape;
}

/// A copy of a function, which leaves no trace in the module.
class StandIn {
public:
  StandIn(Function &F, const Sites &Found, PassBuilder &PB)
      : M(*F.getParent()), Last(M.getFunctionList().back()),
        Copy(*Function::Create(F.getFunctionType(), F.getLinkage(), F.getAddressSpace(),
                               "payoff.stand-in", &M)) {
    // Without the pipeline's instrumentation, a bisection does not count these passes.
    Functions.registerPass([] { return PassInstrumentationAnalysis(); });
    Modules.registerPass([] { return PassInstrumentationAnalysis(); });
    PB.registerModuleAnalyses(Modules);
    PB.registerFunctionAnalyses(Functions);
    PB.registerLoopAnalyses(Loops);
    PB.crossRegisterProxies(Loops, Functions, Graphs, Modules);
    Modules.getResult<ProfileSummaryAnalysis>(M);

    ValueToValueMapTy Copies;
    for (auto [Old, New] : zip(F.args(), Copy.args()))
      Copies[&Old] = &New;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(&Copy, &F, Copies, CloneFunctionChangeType::LocalChangesOnly, Returns);
    for (const Site &Where : Found)
      Headers.push_back(cast<BasicBlock>(Copies[Where.Header]));

    DominatorTree DT(Copy);
    LoopInfo LI(DT);
    for (Loop *L : LI.getLoopsInPreorder())
      if (auto *Own = find(Headers, L->getHeader()); Own != Headers.end())
        addStringMetadataToLoop(L, RehearsedMark, Own - Headers.begin() + 1);
      else
        addStringMetadataToLoop(L, VectorizedMark, 1);
  }

  ~StandIn() {
    Loops.clear();
    Functions.clear();
    // The passes may have declared intrinsics.
    Copy.eraseFromParent();
    while (&M.getFunctionList().back() != &Last)
      M.getFunctionList().back().eraseFromParent();
  }

  /// `Globals` is the pipeline's own knowledge, without which the transform might decline.
  void rewrite(FunctionPassManager &Passes, GlobalsAAResult *Globals) {
    if (Globals)
      Functions.getResult<AAManager>(Copy).addAAResult(*Globals);
    OnlyWithin Scope(Copy, Headers);
    Passes.run(Copy, Functions);
  }

  /// For each site, unless its loop is gone.
  SmallVector<std::optional<LoopShape>> vectorize() {
    Functions.invalidate(Copy, PreservedAnalyses::none());
    LoopVectorizePass(LoopVectorizeOptions(/*InterleaveOnlyWhenForced=*/true,
                                           /*VectorizeOnlyWhenForced=*/false))
        .run(Copy, Functions);
    Functions.invalidate(Copy, PreservedAnalyses::none());
    const TargetTransformInfo &TTI = Functions.getResult<TargetIRAnalysis>(Copy);
    const BlockFrequencyInfo &BFI = Functions.getResult<BlockFrequencyAnalysis>(Copy);
    SmallVector<std::optional<LoopShape>> Shapes(Headers.size());
    for (const Loop *L : Functions.getResult<LoopAnalysis>(Copy).getLoopsInPreorder())
      if (std::optional<int> Number = getOptionalIntLoopAttribute(L, RehearsedMark)) {
        // A remainder loop has the mark too.
        std::optional<LoopShape> &Widest = Shapes[*Number - 1];
        if (!Widest || lanesOf(*L, TTI) > Widest->Lanes)
          Widest = shapeOf(*L, TTI, BFI);
      }
    return Shapes;
  }

private:
  Module &M;
  Function &Last, &Copy;
  SmallVector<BasicBlock *> Headers;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Graphs;
  ModuleAnalysisManager Modules;
};

/// While it lives, no remark is hot enough to be made.
class WithoutRemarks {
public:
  explicit WithoutRemarks(LLVMContext &Context) : Context(Context) {
    if (!Context.isDiagnosticsHotnessThresholdSetFromPSI())
      Threshold = Context.getDiagnosticsHotnessThreshold();
    Context.setDiagnosticsHotnessThreshold(UINT64_MAX);
  }
  ~WithoutRemarks() { Context.setDiagnosticsHotnessThreshold(Threshold); }

private:
  LLVMContext &Context;
  std::optional<uint64_t> Threshold;
};

LoopOutlook outlookOf(const LoopShape &Before, const LoopShape &After) {
  static constexpr const char *Vectorizes[2][2] = {{"never", "afterwards"}, {"before", "always"}};
  // Finer steps would only let a rule single out one loop.
  double Ratio = std::round(20 * After.Cost / std::max(Before.Cost, 0.01)) / 20;
  return {Vectorizes[Before.Lanes > 1][After.Lanes > 1], Ratio,
          std::lround(Before.Branches - After.Branches), After.SpareRegisters};
}

} // namespace

void Rehearsal::foresee(Sites &Found, Function &F, FunctionAnalysisManager &FAM) {
  if (Found.empty())
    return;
  WithoutRemarks Quiet(F.getContext());
  auto Before = StandIn(F, Found, *Builder).vectorize();
  StandIn Rewritten(F, Found, *Builder);
  Rewritten.rewrite(Rewrite,
                    FAM.getResult<ModuleAnalysisManagerFunctionProxy>(F).getCachedResult<GlobalsAA>(
                        *F.getParent()));
  for (auto [Where, Old, New] : zip(Found, Before, Rewritten.vectorize()))
    if (Old && New)
      Where.Features.Outlook = outlookOf(*Old, *New);
}

} // namespace payoff
