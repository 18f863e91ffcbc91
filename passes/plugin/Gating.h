// Runs a transform only on the loops where a policy says that it pays.
#ifndef PAYOFF_GATING_H
#define PAYOFF_GATING_H

#include "Policy.h"
#include "Registration.h"

namespace payoff {

/// A transform's sites, with the features that every transform shares filled in.
Sites survey(const TransformInfo &Info, llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

class GatedPass : public OptionalPass<GatedPass> {
public:
  TransformInfo Info;
  /// This transform's, on every core.
  std::vector<RuleSet> Sets;
  /// Stands in for the core that each function is tuned for, unless it is empty.
  std::string Core;
  /// The pass for each action that a rule names.
  std::map<std::string, llvm::FunctionPassManager> Actions;

  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
};

} // namespace payoff

#endif
