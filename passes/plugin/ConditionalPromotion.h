// `conditional-promotion` keeps in a register what a loop reads or writes at one invariant address,
// but only under a condition. LICM leaves such a value in memory, because the address may be null,
// read-only or another thread's when the condition never holds.
//
//   for (i = 0; i < n; i++)          sum = 0; dirty = false;
//     if (a[i] < limit)              for (i = 0; i < n; i++)
//       *total += a[i];        =>      if (a[i] < limit) { sum += a[i]; dirty = true; }
//                                    if (dirty) *total += sum;
//
// The pass groups each loop's loads and stores by their invariant address, outer loops first, and
// checks each group (PromotionAnalysis.h). It then rewrites the group in one of two ways
// (PromotionRewrite.h):
//
// - If every access is part of `*p = *p op x`, with one associative and commutative `op`, the group
//   is a reduction. The register starts at the identity of `op` and is merged with memory at each
//   exit, as above.
// - Otherwise the register holds the value itself. A second flag, `valid`, says whether it does so
//   yet, and each load becomes `if (!valid) value = *p`. Each exit stores the value if it is dirty.
//
// The pass's parameter chooses how those guarded accesses are made (GuardedAccess.h).
//
// The rewrite is legal for these reasons:
//
// - It adds no access to any execution. The address is read only if the original loop would have
//   read it, and written only if the loop would have written it, so there is no new fault or race.
// - Nothing in the loop can tell that memory is stale. Alias analysis shows that no other
//   instruction writes the address, and that none reads it if the group has a store.
// - No other thread can tell either, because the loop has no volatile or atomic operation, and no
//   call that may hide one (Synchronization.h).
// - The write-back cannot be skipped, because nothing in the loop unwinds or fails to return.
// - A reduction regroups its terms. Integer operations therefore lose their overflow flags, and
//   floating-point operations must have `reassoc`.
#ifndef PAYOFF_CONDITIONALPROMOTION_H
#define PAYOFF_CONDITIONALPROMOTION_H

#include "Registration.h"

namespace payoff {

void registerConditionalPromotion(llvm::PassBuilder &PB);

} // namespace payoff

#endif
