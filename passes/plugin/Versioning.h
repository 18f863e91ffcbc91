// Chooses between two copies of a loop by its trip count, at run time.
#ifndef PAYOFF_VERSIONING_H
#define PAYOFF_VERSIONING_H

#include "llvm/IR/PassManager.h"

namespace payoff {

/// Copies the innermost loop at `Header`, and runs the copy when the loop would go round from
/// `Least` to `Most` times. Returns the copy's header, or null, with nothing changed, if it cannot.
llvm::BasicBlock *versionOnTripCount(llvm::BasicBlock &Header, uint64_t Least, uint64_t Most,
                                     llvm::FunctionAnalysisManager &FAM);

} // namespace payoff

#endif
