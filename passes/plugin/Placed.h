// The passes that stand at a transform's place in the standard pipeline.
#ifndef PAYOFF_PLACED_H
#define PAYOFF_PLACED_H

#include "Gating.h"
#include "Probes.h"
#include "Rehearsal.h"

namespace payoff {

/// What the command line says of single loops.
struct LoopChoices {
  /// Unless it is empty, the only loops that may be rewritten.
  std::vector<LoopId> Only;
  std::vector<LoopId> Probed;
  ProbeKind Probe = ProbeKind::Clock;
};

/// Runs a transform and cleans up after it, leaving no trace where it does not fire.
class TransformWithCleanup : public OptionalPass<TransformWithCleanup> {
public:
  TransformInfo Info;
  /// Runs on every loop, unless there is a gate.
  llvm::FunctionPassManager Transform;
  std::optional<Gate> Gating;
  llvm::FunctionPassManager Cleanup;
  /// Only before the vectorizer.
  std::optional<Rehearsal> Foresight;
  LoopChoices Choices;
  Turn When = Turn::Last;

  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

private:
  Sites findSites(llvm::Function &F, llvm::FunctionAnalysisManager &FAM, bool IsReported);
  bool rewrite(llvm::Function &F, llvm::FunctionAnalysisManager &FAM, const Sites &Found);
};

/// Probes the chosen loops that no transform at this place has probed, as in a baseline.
struct ProbeLoopsPass : OptionalPass<ProbeLoopsPass> {
  LoopChoices Choices;
  Turn When;

  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &) const;
};

} // namespace payoff

#endif
