// Finds out what a transform would do to a loop, by doing it to a copy.
//
// The function is copied twice. One copy is transformed and cleaned up, and both then go through
// LLVM's vectorizer. The differences between each loop's two copies are the causes of a gain or a
// loss: whether it vectorizes, what an iteration costs, how many branches go, and how many
// registers are left. The copies have analyses of their own, make no remarks, and are erased.
#ifndef PAYOFF_REHEARSAL_H
#define PAYOFF_REHEARSAL_H

#include "Sites.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

struct Rehearsal {
  llvm::PassBuilder *Builder;
  /// The transform and its clean-up.
  llvm::FunctionPassManager Rewrite;

  /// Fills in the sites' `Outlook`.
  void foresee(Sites &Found, llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
};

} // namespace payoff

#endif
