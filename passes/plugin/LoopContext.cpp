#include "LoopContext.h"

#include "LlvmVersions.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace payoff {

static bool declaresAliasScope(const BasicBlock *Block) {
  return any_of(*Block, [](const Instruction &I) { return isa<NoAliasScopeDeclInst>(I); });
}

LoopContext::LoopContext(Function &F, FunctionAnalysisManager &FAM)
    : DT(F), LI(DT), TLI(FAM.getResult<TargetLibraryAnalysis>(F)),
      SE(F, TLI, FAM.getResult<AssumptionAnalysis>(F), DT, LI), F(F), FAM(FAM) {}

bool LoopContext::loopMayAccess(const Loop &L, MemoryLocation Location, ModRefInfo Effects,
                                ArrayRef<Instruction *> Ignored) {
  AAResults &AA = FAM.getResult<AAManager>(F);
  if (!MSSA)
    MSSA = std::make_unique<MemorySSA>(F, &AA, &DT);

  // A `restrict` that was inlined into the loop promises nothing from one iteration to the next.
  if (any_of(L.blocks(), declaresAliasScope))
    Location.AATags.Scope = Location.AATags.NoAlias = nullptr;

  for (const BasicBlock *Block : L.blocks()) {
    const MemorySSA::AccessList *Accesses = MSSA->getBlockAccesses(Block);
    if (!Accesses)
      continue;
    for (const MemoryAccess &Access : *Accesses) {
      const auto *UseOrDef = dyn_cast<MemoryUseOrDef>(&Access);
      if (UseOrDef && !is_contained(Ignored, UseOrDef->getMemoryInst()) &&
          isModOrRefSet(AA.getModRefInfo(UseOrDef->getMemoryInst(), Location) & Effects))
        return true;
    }
  }
  return false;
}

bool LoopContext::loopMayWriteType(const Loop &L, const LoadInst &Load, const AAMDNodes &Tags) {
  TypeBasedAAResult &Types = FAM.getResult<TypeBasedAA>(F);
  SimpleAAQueryInfo Query(FAM.getResult<AAManager>(F));
  MemoryLocation Read = MemoryLocation::getBeforeOrAfter(Load.getPointerOperand(), Tags);
  auto MayWrite = [&](const Instruction &I) {
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      return Types.alias(MemoryLocation::get(Store), Read, Query, nullptr) != AliasResult::NoAlias;
    // `llvm.assume` and its like only pretend to write.
    const auto *Call = dyn_cast<CallBase>(&I);
    return I.mayWriteToMemory() && !(Call && Call->onlyAccessesInaccessibleMemory());
  };
  return any_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, MayWrite); });
}

bool LoopContext::isOnEveryPath(const BasicBlock &Block, const Loop &L) const {
  SmallVector<BasicBlock *> Ends;
  L.getExitingBlocks(Ends);
  L.getLoopLatches(Ends);
  return all_of(Ends, [&](const BasicBlock *End) { return DT.dominates(&Block, End); });
}

BasicBlock &LoopContext::ensurePreheader(Loop &L) {
  if (BasicBlock *Preheader = L.getLoopPreheader())
    return *Preheader;
  return *InsertPreheaderForLoop(&L, &DT, &LI, /*MSSAU=*/nullptr, /*PreserveLCSSA=*/false);
}

bool canHavePreheader(const Loop &L) {
  return !L.getHeader()->isEHPad() && none_of(predecessors(L.getHeader()), [](BasicBlock *From) {
    return isa<IndirectBrInst, CallBrInst>(From->getTerminator());
  });
}

bool alwaysFallsThrough(const Loop &L) {
  return all_of(L.blocks(), [](const BasicBlock *Block) {
    const Instruction &End = *Block->getTerminator();
    return (isBranch(End) || isa<SwitchInst>(End)) &&
           isGuaranteedToTransferExecutionToSuccessor(Block);
  });
}

} // namespace payoff
