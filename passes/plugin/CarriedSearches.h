// Finds the searches that LLVM has already rewritten as `min-finding` would. Since LLVM 23, GVN
// replaces the reload of a plain search with a phi, and leaves that pass nothing to do.
#ifndef PAYOFF_CARRIEDSEARCHES_H
#define PAYOFF_CARRIEDSEARCHES_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace payoff {

/// The phis of the loop's header that stand where a reload of the best element stood.
llvm::SmallVector<llvm::PHINode *> findElementsCarriedByLlvm(const llvm::Loop &L);

} // namespace payoff

#endif
