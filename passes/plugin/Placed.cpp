#include "Placed.h"

#include "LinkTime.h"
#include "Remarks.h"
#include "Versioning.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace payoff {
namespace {

template <typename... Analyses>
void abandonUnlessCached(Function &F, FunctionAnalysisManager &FAM, PreservedAnalyses &Preserved) {
  ((FAM.getCachedResult<Analyses>(F) ? void() : void(Preserved.abandon<Analyses>())), ...);
}

/// Tells which sites a transform has rewritten: each replaces or erases some instruction.
class RewriteWatch {
public:
  RewriteWatch(Function &F, const Sites &Found) : F(F) {
    DominatorTree DT(F);
    LoopInfo LI(DT);
    DenseMap<const BasicBlock *, size_t> Places;
    for (const Site &Where : Found)
      if (Where.Header) {
        const Loop &L = *LI.getLoopFor(Where.Header);
        Places[Where.Header] = Loops.size();
        Loops.push_back({&Where, L.getStartLoc(), isVersioned(L), {{Where.At, Where.At}}});
      }
    for (BasicBlock &Block : F) {
      const Loop *Owner = LI.getLoopFor(&Block);
      while (Owner && !Places.contains(Owner->getHeader()))
        Owner = Owner->getParentLoop();
      if (Owner)
        for (Instruction &I : Block)
          if (!isa<PHINode>(I) && !I.isTerminator())
            Loops[Places[Owner->getHeader()]].Instructions.emplace_back(&I, &I);
    }
  }

  void report(const char *Transform) const {
    DominatorTree DT(F);
    LoopInfo LI(DT);
    auto IsReplaced = [](const auto &Watched) { return Watched.first != Watched.second; };
    for (const auto &[Where, Start, WasVersioned, Instructions] : Loops)
      if (const Loop *L = LI.getLoopFor(Where->Header);
          any_of(Instructions, IsReplaced) || (L && isVersioned(*L) && !WasVersioned))
        remarkOnLoop(Transform, "Rewritten", Where->Id, Start, *Where->Header, Where->Features);
  }

private:
  struct WatchedLoop {
    const Site *Where;
    DebugLoc Start;
    bool WasVersioned;
    std::vector<std::pair<const Value *, WeakTrackingVH>> Instructions;
  };

  Function &F;
  std::vector<WatchedLoop> Loops;
};

} // namespace

Sites TransformWithCleanup::findSites(Function &F, FunctionAnalysisManager &FAM, bool IsReported) {
  std::optional<OnlyWithin> Scope;
  if (When == Turn::AgainAtLinkTime)
    Scope.emplace(F, findLoopsAsWritten(F));
  Sites Found = Info.Survey(F, FAM);
  erase_if(Found, [](const Site &Where) { return isHeldBack(*Where.At); });
  Scope.reset();
  if (Found.empty())
    return Found;

  const TargetTransformInfo &TTI = FAM.getResult<TargetIRAnalysis>(F);
  LoopIds Ids = identifyLoops(F, When);
  for (Site &Where : Found) {
    Where.Id = Ids.lookup(Where.Header);
    Where.Features.RegisterBits =
        TTI.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
  }
  if (Foresight && (IsReported || (Gating && Gating->needsOutlook())))
    Foresight->foresee(Found, F, FAM);
  if (IsReported)
    for (const Site &Where : Found)
      remarkFeatures(Info.Name, *Where.At, Where.Features);
  if (!Choices.Only.empty())
    erase_if(Found, [&](const Site &Where) { return !is_contained(Choices.Only, Where.Id); });
  return Found;
}

bool TransformWithCleanup::rewrite(Function &F, FunctionAnalysisManager &FAM, const Sites &Found) {
  if (Gating)
    return Gating->run(Info, F, FAM, Found);
  std::optional<OnlyWithin> Scope;
  if (!Choices.Only.empty())
    Scope.emplace(F, map_to_vector(Found, [](const Site &Where) { return Where.Header; }));
  else if (When == Turn::AgainAtLinkTime)
    Scope.emplace(F, findLoopsAsWritten(F));
  return !Transform.run(F, FAM).areAllPreserved();
}

PreservedAnalyses TransformWithCleanup::run(Function &F, FunctionAnalysisManager &FAM) {
  // An analysis that later passes keep up to date can differ from one that they compute afresh,
  // so whatever only the transform asked for is dropped again.
  PreservedAnalyses AsBefore = PreservedAnalyses::all();
  abandonUnlessCached<DominatorTreeAnalysis, LoopAnalysis, ScalarEvolutionAnalysis,
                      MemorySSAAnalysis>(F, FAM, AsBefore);
  bool IsReported = OptimizationRemarkEmitter::allowExtraAnalysis(F, Info.Name);
  Sites Found;
  if (IsReported || Gating || !Choices.Only.empty() || !Choices.Probed.empty())
    Found = findSites(F, FAM, IsReported);

  std::optional<RewriteWatch> Watch;
  if (IsReported && !Found.empty())
    Watch.emplace(F, Found);
  // The features are known by now, so a policy decides as it does without probes.
  for (const Site &Where : Found)
    if (Where.Header && is_contained(Choices.Probed, Where.Id) &&
        probeLoop(*Where.Header, Where.Id, Choices.Probe)) {
      AsBefore = PreservedAnalyses::none();
      FAM.invalidate(F, AsBefore);
    }
  if (!rewrite(F, FAM, Found))
    return AsBefore;
  if (Watch)
    Watch->report(Info.Name);
  Watch.reset();
  Cleanup.run(F, FAM);
  return PreservedAnalyses::none();
}

PreservedAnalyses ProbeLoopsPass::run(Function &F, FunctionAnalysisManager &) const {
  bool Changed = false;
  for (auto [Header, Id] : identifyLoops(F, When))
    if (is_contained(Choices.Probed, Id))
      Changed |= probeLoop(*Header, Id, Choices.Probe);
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace payoff
