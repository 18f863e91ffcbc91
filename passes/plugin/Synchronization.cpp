#include "Synchronization.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace payoff {

static bool callMaySynchronize(const CallBase &Call, const TargetLibraryInfo &TLI) {
  if (Call.hasFnAttr(Attribute::NoSync))
    return false;
  // A barrier on a GPU needs no memory.
  if (Call.isConvergent())
    return true;
  // LLVM counts every ordered atomic operation as a write, even a load.
  if (Call.onlyReadsMemory())
    return false;
  // These lack `nosync` only because they can be volatile.
  if (isa<MemIntrinsic>(Call))
    return Call.isVolatile();
  // A function such as `sqrt` only sets `errno`.
  LibFunc Known{};
  return !(Call.onlyWritesMemory() && TLI.getLibFunc(Call, Known) && TLI.has(Known));
}

static bool anyInstructionIn(const Loop &L, function_ref<bool(const Instruction &)> Holds) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, Holds); });
}

bool hasVolatileOrAtomic(const Loop &L) {
  return anyInstructionIn(L, [](const Instruction &I) { return I.isVolatile() || I.isAtomic(); });
}

bool hasSynchronizingCall(const Loop &L, const TargetLibraryInfo &TLI) {
  return anyInstructionIn(L, [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && callMaySynchronize(*Call, TLI);
  });
}

} // namespace payoff
