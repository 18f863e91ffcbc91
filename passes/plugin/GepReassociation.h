// Swaps two chained GEPs, to take the invariant one out of a loop or to put it back.
#ifndef PAYOFF_GEPREASSOCIATION_H
#define PAYOFF_GEPREASSOCIATION_H

#include "Registration.h"

namespace payoff {

void registerGepReassociation(llvm::PassBuilder &PB);

} // namespace payoff

#endif
