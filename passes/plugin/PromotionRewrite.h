// Moves a proven candidate from memory to a register.
#ifndef PAYOFF_PROMOTIONREWRITE_H
#define PAYOFF_PROMOTIONREWRITE_H

#include "PromotionAnalysis.h"

namespace payoff {

/// Erases the candidate's accesses. Keeps the context's loops and dominators up to date.
void promoteToRegister(const PromotionCandidate &Candidate, GuardLowering How, LoopContext &Context,
                       const llvm::TargetTransformInfo &TTI);

} // namespace payoff

#endif
