// `min-finding` carries the best element of a search in a register, beside its index. Without it,
// each iteration's load of `a[best]` has to wait for the previous iteration's comparison.
//
//   for (i = 1; i < n; i++)          least = a[best];
//     if (a[i] < a[best])      =>    for (i = 1; i < n; i++)
//       best = i;                      if (a[i] < least) { best = i; least = a[i]; }
//
// The pass looks for a reload: a load whose address is arithmetic on invariants and on one header
// phi, `best`. It follows the selects and phis that compute the next `best`, down to the new
// indices that they can pick. For each new index, it asks SCEV for a load in the same iteration
// from the address that the reload would have at that index (MinFindingAnalysis.h). It then loads
// the first element in the preheader, gives each of those selects and phis a twin that picks the
// element, and replaces the reload with the twin of `best`.
//
// The rewrite is legal because the twin equals `a[best]` at the start of every iteration:
//
// - That holds on entry, by the load in the preheader. The load cannot add a fault, since the first
//   iteration is certain to read the same address.
// - Each iteration keeps it true. It either keeps both the index and the element, or replaces both
//   under the same condition.
// - The element in memory does not change meanwhile, because nothing in the loop may write any part
//   of the array, or synchronize with a thread that could (Synchronization.h).
//
// The comparison is never examined or changed, so ties and NaNs go the way they went before.
#ifndef PAYOFF_MINFINDING_H
#define PAYOFF_MINFINDING_H

#include "Registration.h"

namespace payoff {

void registerMinFinding(llvm::PassBuilder &PB);

} // namespace payoff

#endif
