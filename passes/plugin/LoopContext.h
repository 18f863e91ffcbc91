// The analyses that the scalar loop transforms share, and the questions they ask of them.
#ifndef PAYOFF_LOOPCONTEXT_H
#define PAYOFF_LOOPCONTEXT_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"

namespace payoff {

/// Private copies, because SCEV's answers depend on what it was asked before: querying the
/// pipeline's own could change the code of a function in which nothing fires.
class LoopContext {
public:
  LoopContext(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  llvm::DominatorTree DT;
  llvm::LoopInfo LI;
  llvm::TargetLibraryInfo &TLI;
  llvm::ScalarEvolution SE;

  /// Whether anything in `L` but the `Ignored` may have one of the `Effects` on `Location`, in any
  /// iteration. Ask before the first rewrite. For other threads, see Synchronization.h.
  bool loopMayAccess(const llvm::Loop &L, llvm::MemoryLocation Location, llvm::ModRefInfo Effects,
                     llvm::ArrayRef<llvm::Instruction *> Ignored = {});

  /// Whether anything in `L` may write what `Load` would read at any address, going only by the
  /// types in `Tags`.
  bool loopMayWriteType(const llvm::Loop &L, const llvm::LoadInst &Load,
                        const llvm::AAMDNodes &Tags);

  /// Whether every path from the header to the next iteration or out of `L` runs `Block`.
  bool isOnEveryPath(const llvm::BasicBlock &Block, const llvm::Loop &L) const;

  /// The loop's preheader, made if need be. `canHavePreheader` must hold.
  llvm::BasicBlock &ensurePreheader(llvm::Loop &L);

private:
  llvm::Function &F;
  llvm::FunctionAnalysisManager &FAM;
  std::unique_ptr<llvm::MemorySSA> MSSA;
};

/// False if a computed goto or `asm goto` enters the loop, or an exception does.
bool canHavePreheader(const llvm::Loop &L);

/// False if something in the loop may unwind, exit the process or never return.
bool alwaysFallsThrough(const llvm::Loop &L);

} // namespace payoff

#endif
