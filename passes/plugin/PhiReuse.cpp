#include "PhiReuse.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace payoff {
namespace {

/// Proves two cycles of phis equal by induction: each pair is assumed equal while it is checked.
class CycleMatch {
public:
  explicit CycleMatch(const Value *Unset) : Unset(Unset) {}

  bool areEqual(Value *NewValue, Value *OldValue) {
    if (NewValue == OldValue || NewValue == Unset)
      return true;
    auto *New = dyn_cast<Instruction>(NewValue);
    auto *Old = dyn_cast<Instruction>(OldValue);
    if (!New || !Old || New->getParent() != Old->getParent() || !New->isSameOperationAs(Old) ||
        Old->hasPoisonGeneratingFlags())
      return false;
    auto [Entry, IsFirstVisit] = Pairs.insert({New, Old});
    if (!IsFirstVisit)
      return Entry->second == Old;

    if (auto *Phi = dyn_cast<PHINode>(New))
      return all_of(Phi->blocks(), [&](const BasicBlock *From) {
        return areEqual(Phi->getIncomingValueForBlock(From),
                        cast<PHINode>(Old)->getIncomingValueForBlock(From));
      });
    return New->isBitwiseLogicOp() && Old->comesBefore(New) &&
           areEqual(New->getOperand(0), Old->getOperand(0)) &&
           areEqual(New->getOperand(1), Old->getOperand(1));
  }

  /// Leaves the new cycle without users, for the clean-up or the back end to delete.
  void redirectUsers() {
    for (auto [New, Old] : Pairs)
      New->replaceAllUsesWith(Old);
  }

private:
  const Value *Unset;
  SmallMapVector<Instruction *, Instruction *, 4> Pairs;
};

} // namespace

void reuseExistingPhis(BasicBlock &Header, ArrayRef<PHINode *> Existing, const Value *Unset) {
  for (PHINode &New : Header.phis()) {
    if (is_contained(Existing, &New))
      continue;
    for (PHINode *Old : Existing) {
      CycleMatch Match(Unset);
      if (!Old->use_empty() && Match.areEqual(&New, Old)) {
        Match.redirectUsers();
        break;
      }
    }
  }
}

} // namespace payoff
