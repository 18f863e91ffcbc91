#include "LinkTime.h"

#include "Versioning.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace payoff {

static constexpr StringLiteral RequirementName = "payoff.requirement";
/// Nothing defines it, so a linker shows it to the user.
static constexpr StringLiteral AdviceSymbol =
    "payoff's transforms run at link time under -flto; link with the lld of the same LLVM and "
    "the flags from `payoff plugin`";

void requirePluginInLinker(Module &M) {
  if (M.getNamedValue(RequirementName))
    return;
  Constant *Advice = M.getOrInsertGlobal(AdviceSymbol, Type::getInt8Ty(M.getContext()));
  // A local variable in `llvm.used` would keep ThinLTO from importing some functions.
  auto *Requirement = new GlobalVariable(M, Advice->getType(), /*isConstant=*/false,
                                         GlobalValue::WeakAnyLinkage, Advice, RequirementName);
  Requirement->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, Requirement);
}

bool dropPluginRequirement(Module &M) {
  GlobalValue *Requirement = M.getNamedValue(RequirementName);
  if (!Requirement)
    return false;
  removeFromUsedLists(M, [&](Constant *Used) { return Used == Requirement; });
  Requirement->removeDeadConstantUsers();
  Requirement->eraseFromParent();
  if (GlobalValue *Advice = M.getNamedValue(AdviceSymbol))
    Advice->eraseFromParent();
  return true;
}

SmallVector<BasicBlock *> findLoopsAsWritten(Function &F) {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  SmallVector<BasicBlock *> Headers;
  for (const Loop *L : LI.getLoopsInPreorder())
    if (!getBooleanLoopAttribute(L, "llvm.loop.isvectorized") &&
        !getBooleanLoopAttribute(L, "llvm.loop.unroll.disable") && !isVersioned(*L))
      Headers.push_back(L->getHeader());
  return Headers;
}

} // namespace payoff
