// Runs a transform only on the loops where a policy says that it pays.
#ifndef PAYOFF_GATING_H
#define PAYOFF_GATING_H

#include "Policy.h"
#include "Registration.h"

namespace payoff {

struct Gate {
  /// One transform's, on every core.
  std::vector<RuleSet> Sets;
  /// Stands in for the core that each function is tuned for, unless it is empty.
  std::string Core;
  /// The pass for each action that a rule names.
  std::map<std::string, llvm::FunctionPassManager> Actions;

  /// Whether a decision may depend on a rehearsal, which takes time.
  bool needsOutlook() const;

  /// Returns whether it changed `F`.
  bool run(const TransformInfo &Info, llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
           const Sites &Found);
};

} // namespace payoff

#endif
