// `min-finding` carries the best element of a search in a register, beside its index. Without it,
// each iteration's load of `a[best]` has to wait for the previous iteration's comparison.
//
//   for (i = 1; i < n; i++)          least = a[best];
//     if (a[i] < a[best])      =>    for (i = 1; i < n; i++)
//       best = i;                      if (a[i] < least) { best = i; least = a[i]; }
//
// The pass looks for a reload: a load whose address is arithmetic on invariants and on one header
// phi, `best`. It follows the selects and phis that compute the next `best`, down to the new
// indices that they can pick. For each new index, it asks SCEV for loads in the same iteration
// from the address that the reload would have at that index (MinFindingAnalysis.h). It then gives
// each of those selects and phis a twin that picks the element (MinFindingRewrite.h).
//
// A search may skip entries, or start from no best. Then `a[best]` may not exist before the loop,
// nor `a[i]` when `i` is picked unseen. So there are three ways to carry the element:
//
// - Eager, as above, if the first iteration is certain to reload and every pick has its element.
// - Guarded, if the only indices without an element are invariants, such as -1 or null, that the
//   branches before the reload rule out. The twin is poison for those, and nothing is loaded early.
// - Lazy, otherwise. A second twin, `known`, says whether the first holds the element, and the
//   reload stays for when it does not. It is false on entry, and after a pick on a path that did
//   not load the element.
//
//   for (i = 0; i < n; i++)             known = false;
//     if (live[i])                      for (i = 0; i < n; i++)
//       if (best < 0 ||                   if (live[i]) {
//           a[i] < a[best])      =>         if (best < 0) { best = i; known = false; continue; }
//         best = i;                         if (!known) { least = a[best]; known = true; }
//                                           if (a[i] < least) { best = i; least = a[i]; }
//                                         }
//
// The rewrite is legal because the twin equals `a[best]` wherever it stands in for the reload:
//
// - Each iteration either keeps both the index and the element, or replaces both under the same
//   condition. A new element comes from a load that ran in that same iteration. Under Lazy, that
//   load need not dominate the pick, so it sets a flag that the header clears, and the loop may
//   have no irreducible cycle in which the index could change again after the load.
// - An index that comes without its element is never served from the twin: Eager loads the first
//   element, Guarded does not reach the reload, and Lazy finds `known` false.
// - The element in memory does not change meanwhile, because nothing in the loop may write any part
//   of the array, or synchronize with a thread that could (Synchronization.h). Where the elements
//   are in no known array, as in a linked list, it may write only by stores of other types.
//
// It adds no fault. Eager's early load reads an address that the first iteration is certain to
// read, and the other two make only loads that the original made, at the same places. Lazy's branch
// adds no undefined behaviour: `known` is poison only if `best` is, and then so is the reload's
// address.
//
// The comparison is never examined or changed, so ties and NaNs go the way they went before.
#ifndef PAYOFF_MINFINDING_H
#define PAYOFF_MINFINDING_H

#include "Registration.h"

namespace payoff {

void registerMinFinding(llvm::PassBuilder &PB);

} // namespace payoff

#endif
