#include "CarriedSearches.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace payoff {

/// Whether an iteration either keeps `Element` or replaces it with `Loaded`.
static bool isKeptOrReplaced(const PHINode &Element, const Value *Loaded, const Loop &L) {
  const auto *Next = dyn_cast<Instruction>(Element.getIncomingValueForBlock(L.getLoopLatch()));
  return Next && isa<SelectInst, MinMaxIntrinsic>(Next) &&
         is_contained(Next->operand_values(), &Element) &&
         is_contained(Next->operand_values(), Loaded);
}

static bool picksAnIndex(const CmpInst &Compare, const PHINode &Element, const Loop &L) {
  return any_of(L.getHeader()->phis(), [&](const PHINode &Best) {
    const auto *Next = dyn_cast<SelectInst>(Best.getIncomingValueForBlock(L.getLoopLatch()));
    return &Best != &Element && Next && Next->getCondition() == &Compare &&
           is_contained(Next->operand_values(), &Best);
  });
}

SmallVector<PHINode *> findElementsCarriedByLlvm(const Loop &L) {
  SmallVector<PHINode *> Found;
  for (PHINode &Element : L.getHeader()->phis()) {
    auto IsSearchStep = [&](const User *Use) {
      const auto *Compare = dyn_cast<CmpInst>(Use);
      const Value *Other =
          Compare ? Compare->getOperand(Compare->getOperand(0) == &Element) : nullptr;
      return isa_and_nonnull<LoadInst>(Other) && isKeptOrReplaced(Element, Other, L) &&
             picksAnIndex(*Compare, Element, L);
    };
    // GVN's phi takes the line of the load that it replaces. A variable's phi has none.
    bool ReplacesLoad = Element.getDebugLoc() && Element.getDebugLoc().getLine();
    if (ReplacesLoad && L.getLoopLatch() && any_of(Element.users(), IsSearchStep))
      Found.push_back(&Element);
  }
  return Found;
}

} // namespace payoff
