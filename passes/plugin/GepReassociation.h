// `gep-reassociation` swaps two chained GEPs, so that the one with invariant indices comes first
// and can leave the loop.
//
//   loop:                              preheader:
//     %q = gep %base, %varying           %q = gep %base, %invariant
//     %p = gep %q, %invariant     =>   loop:
//                                        %p = gep %q, %varying
//
// The pass visits the GEPs in reverse post-order, so a longer chain is swapped one link at a time.
// It swaps a pair if the base is invariant and the inner GEP has no other use. LICM makes much the
// same swap and has no switch for it, so `gep-reassociation<undo>` rewrites from right to left,
// which gives a benchmark its other side.
//
// The rewrite is legal because each GEP adds an offset that does not depend on its base, and the
// sum of two offsets is the same in either order. The result keeps the provenance of `%base`. A GEP
// touches no memory and cannot trap, so it may run on a path where it did not before.
//
// Only the pointer between the two steps is new, and it may lie outside the object. The new GEPs
// are therefore `inbounds` only if both old ones were and every index is known to be non-negative,
// which puts that pointer between the base and the result. All other flags are dropped.
#ifndef PAYOFF_GEPREASSOCIATION_H
#define PAYOFF_GEPREASSOCIATION_H

#include "Registration.h"

namespace payoff {

void registerGepReassociation(llvm::PassBuilder &PB);

} // namespace payoff

#endif
