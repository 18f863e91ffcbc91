// Whether another thread may use memory while a loop runs, without a data race.
//
// Alias analysis answers only for the current thread. It says that a callee which touches nothing
// but an atomic flag leaves other memory alone, although its release lets another thread read that
// memory, and its acquire lets this thread see another's writes. A transform that moves an access
// across the iterations of a loop must therefore ask both questions here too.
#ifndef PAYOFF_SYNCHRONIZATION_H
#define PAYOFF_SYNCHRONIZATION_H

#include "Remarks.h"

namespace llvm {
class TargetLibraryInfo;
} // namespace llvm

namespace payoff {

constexpr Decision VolatileOrAtomicInLoop{"VolatileOrAtomic",
                                          "the loop has a volatile or atomic operation"};
constexpr Decision SynchronizingCallInLoop{
    "MaySynchronize", "a call in the loop may synchronize with another thread"};

/// Whether the loop itself has a volatile or atomic operation, or a fence.
bool hasVolatileOrAtomic(const llvm::Loop &L);

/// Whether a call in the loop may hide one.
bool hasSynchronizingCall(const llvm::Loop &L, const llvm::TargetLibraryInfo &TLI);

} // namespace payoff

#endif
