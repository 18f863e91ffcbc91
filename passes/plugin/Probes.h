// A probe marks where a loop is entered or left, so that a run can give that loop's own cost.
//
//                                    enter(id);
//   for (i = 0; i < n; i++)          for (i = 0; i < n; i++)
//     body(i);                 =>      body(i);
//                                    leave(id);
//
// Probes go in before the transform runs, so whatever it or a later pass adds before and after the
// loop, such as a write-back, a run-time check or a remainder loop, lies between them.
//
// A probe disturbs the optimizer as little as it can. It is inline assembly that keeps every
// register, and it claims to touch only memory that the program cannot name, to return, and not to
// synchronize. So alias analysis, the vectorizer and the transforms see the loop as they did.
#ifndef PAYOFF_PROBES_H
#define PAYOFF_PROBES_H

#include "Sites.h"

namespace payoff {

enum class ProbeKind : uint8_t {
  /// Calls the runtime in `passes/runtime/clock.c`.
  Clock,
  /// Jumps over eight bytes, which `agent/qemu-plugin/loops.c` reads.
  Mark,
};

/// Probes the loop at `Header`, unless a loop of `F` has probes with this id, or this loop has any.
/// A loop that a computed goto enters or leaves has no place for them. Returns whether `F` changed.
bool probeLoop(llvm::BasicBlock &Header, LoopId Id, ProbeKind Kind);

} // namespace payoff

#endif
