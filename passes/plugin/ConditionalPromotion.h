// Keeps in a register what a loop reads or writes at one address, but only under a condition.
#ifndef PAYOFF_CONDITIONALPROMOTION_H
#define PAYOFF_CONDITIONALPROMOTION_H

#include "Registration.h"

namespace payoff {

void registerConditionalPromotion(llvm::PassBuilder &PB);

} // namespace payoff

#endif
