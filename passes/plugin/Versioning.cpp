#include "Versioning.h"

#include "LoopContext.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace payoff {

static constexpr StringLiteral VersionedMark = "payoff.versioned";

bool isVersioned(const Loop &L) { return getBooleanLoopAttribute(&L, VersionedMark); }

static bool mayBeCopied(const Loop &L) {
  auto IsBoundToItsPlace = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return I.getType()->isTokenTy() || I.isSwiftError() || I.isEHPad() ||
           isa<CallBrInst, InvokeInst>(I) || (Call && Call->isConvergent());
  };
  return L.isInnermost() && L.isSafeToClone() && canHavePreheader(L) &&
         none_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, IsBoundToItsPlace); });
}

static Value *isWithin(Instruction &Before, Value *BackEdges, uint64_t Least, uint64_t Most) {
  IRBuilder<> Builder(&Before);
  // The loop may leave early, without ever branching on a count that is poison.
  Value *Count =
      isGuaranteedNotToBeUndefOrPoison(BackEdges) ? BackEdges : Builder.CreateFreeze(BackEdges);
  Value *Beyond = Builder.CreateSub(Builder.CreateZExt(Count, Builder.getInt64Ty()),
                                    Builder.getInt64(Least - 1));
  return Builder.CreateICmpULE(Beyond, Builder.getInt64(Most - Least), "pays.off");
}

BasicBlock *versionOnTripCount(BasicBlock &Header, uint64_t Least, uint64_t Most,
                               FunctionAnalysisManager &FAM) {
  Function &F = *Header.getParent();
  LoopContext Context(F, FAM);
  Loop &L = *Context.LI.getLoopFor(&Header);
  const SCEV *BackEdges = Context.SE.getBackedgeTakenCount(&L);
#if LLVM_VERSION_MAJOR >= 22
  SCEVExpander Expander(Context.SE, "trips");
#else
  SCEVExpander Expander(Context.SE, F.getDataLayout(), "trips");
#endif
  if (F.hasOptSize() || !mayBeCopied(L) || isa<SCEVCouldNotCompute>(BackEdges) ||
      Context.SE.getTypeSizeInBits(BackEdges->getType()) > 64 ||
      !Expander.isSafeToExpand(BackEdges))
    return nullptr;

  BasicBlock &Check = Context.ensurePreheader(L);
  formLCSSA(L, Context.DT, &Context.LI, &Context.SE);
  Instruction *End = Check.getTerminator();
  Value *Pays = isWithin(*End, Expander.expandCodeFor(BackEdges, nullptr, End), Least, Most);
  BasicBlock *Original = SplitBlock(&Check, End, &Context.DT, &Context.LI, nullptr, "as.written");

  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal ends in a null.
  addStringMetadataToLoop(&L, VersionedMark.data(), 1);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  Loop *Copy = cloneLoopWithPreheader(Original, &Check, &L, Copies, ".gated", &Context.LI,
                                      &Context.DT, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (auto [From, To] : Exits)
    for (PHINode &Phi : To->phis()) {
      Value *Leaving = Phi.getIncomingValueForBlock(From);
      Value *Copied = Copies.lookup(Leaving);
      Phi.addIncoming(Copied ? Copied : Leaving, cast<BasicBlock>(Copies[From]));
    }
  auto *Choice = IRBuilder<>(Check.getTerminator())
                     .CreateCondBr(Pays, cast<BasicBlock>(Copies[Original]), Original);
  // A taken branch is a tenth of the shortest loops' time, so they get the fall-through.
  MDBuilder Weights(F.getContext());
  Choice->setMetadata(LLVMContext::MD_prof, Least == 1 ? Weights.createBranchWeights(3, 1)
                                                       : Weights.createBranchWeights(1, 3));
  Check.getTerminator()->eraseFromParent();
  return Copy->getHeader();
}

} // namespace payoff
