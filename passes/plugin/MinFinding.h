// Carries the best element of a search beside its index, so that the loop need not reload it.
#ifndef PAYOFF_MINFINDING_H
#define PAYOFF_MINFINDING_H

#include "Registration.h"

namespace payoff {

void registerMinFinding(llvm::PassBuilder &PB);

} // namespace payoff

#endif
