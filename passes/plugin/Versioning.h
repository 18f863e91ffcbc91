// Versioning chooses between two copies of a loop by its trip count, at run time. A policy uses it
// when a transform pays off only for some trip counts, and the count is unknown at compile time.
//
//                                    if (least <= n && n <= most)
//   for (i = 0; i < n; i++)            for (i = 0; i < n; i++) body(i);  // to be transformed
//     body(i);                 =>    else
//                                      for (i = 0; i < n; i++) body(i);  // left as written
//
// SCEV gives the number of times that the back edge is taken, which is computed in the preheader.
// The loop is put in LCSSA form and cloned, and each phi in an exit block gains the copy's value.
//
// The rewrite is legal whichever way the test goes, because the copies are the same code and
// exactly one of them runs. The test itself is harmless: the count must be safe to compute early,
// and it is frozen, since the loop might have left without ever branching on a poison count. A loop
// is not copied if it holds something that is tied to its place in the control flow, such as a
// convergent or `noduplicate` call, a token or exception handling.
#ifndef PAYOFF_VERSIONING_H
#define PAYOFF_VERSIONING_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace payoff {

/// Copies the innermost loop at `Header`, and runs the copy when the loop would go round from
/// `Least` to `Most` times. Returns the copy's header, or null, with nothing changed, if it cannot.
llvm::BasicBlock *versionOnTripCount(llvm::BasicBlock &Header, uint64_t Least, uint64_t Most,
                                     llvm::FunctionAnalysisManager &FAM);

/// Whether it is such a copy, or the original of one.
bool isVersioned(const llvm::Loop &L);

} // namespace payoff

#endif
