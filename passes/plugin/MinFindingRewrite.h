// Carries the best element of a search beside its index. MinFinding.h says why that is legal.
#ifndef PAYOFF_MINFINDINGREWRITE_H
#define PAYOFF_MINFINDINGREWRITE_H

#include "MinFindingAnalysis.h"

namespace payoff {

/// Rewrites all of a function's searches together, since one's reload can be another's element, as
/// when the runner-up is tracked too. None may have an obstacle.
void carryElements(llvm::ArrayRef<MinFindingCandidate> Candidates, LoopContext &Context);

} // namespace payoff

#endif
