#include "VectorWorklist.h"

#include "Sites.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace payoff {

bool visitSurvivors(Function &F, function_ref<bool(Instruction &)> Visit) {
  SmallVector<WeakVH> Pending;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      Pending.emplace_back(&I);

  bool Changed = false;
  for (Value *Survivor : Pending)
    if (Survivor && !isHeldBack(*cast<Instruction>(Survivor)))
      Changed |= Visit(*cast<Instruction>(Survivor));
  return Changed;
}

void deleteIfUnused(ArrayRef<WeakVH> Candidates) {
  for (Value *Candidate : Candidates)
    if (Candidate)
      RecursivelyDeleteTriviallyDeadInstructions(Candidate);
}

SmallVector<WeakVH> watchOperands(Instruction &I) {
  SmallVector<WeakVH> Operands;
  for (Value *Operand : I.operand_values())
    Operands.emplace_back(Operand);
  return Operands;
}

} // namespace payoff
