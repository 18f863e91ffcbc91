// The loops on which a transform has a decision to make, and how to keep it out of the others.
#ifndef PAYOFF_SITES_H
#define PAYOFF_SITES_H

#include "LoopFeatures.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/PassManager.h"

namespace payoff {

/// Names a loop alike in every build that has the same IR up to its turn. It is never 0.
using LoopId = uint32_t;
using LoopIds = llvm::MapVector<llvm::BasicBlock *, LoopId>;

/// A time in a build at which transforms run.
enum class Turn : uint8_t { BeforeVectorizer, AgainAtLinkTime, Last };

/// By their headers, outer loops first. An id depends on no line, so it needs no debug info.
LoopIds identifyLoops(llvm::Function &F, Turn When);

struct Site {
  /// Null for the code outside every loop.
  llvm::BasicBlock *Header;
  llvm::Instruction *At;
  LoopFeatures Features;
  LoopId Id = 0;
};

using Sites = llvm::SmallVector<Site, 4>;

/// Adds a site, or merges it with its loop's: the widest element, and "mixed" if the forms differ.
void addSite(Sites &Found, const Site &New);

/// One site for each loop with an instruction for which `ElementOf` gives a type.
Sites surveyInstructions(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                         llvm::function_ref<llvm::Type *(llvm::Instruction &)> ElementOf);

/// Whether a policy keeps the running transform away from `I`.
bool isHeldBack(const llvm::Instruction &I);

/// The same for a loop.
bool isHeldBack(const llvm::Loop &L);

/// While it lives, everything is held back but the loops with these headers, less their subloops.
class OnlyWithin {
public:
  OnlyWithin(llvm::Function &F, llvm::ArrayRef<llvm::BasicBlock *> Headers);
  ~OnlyWithin();

private:
  llvm::Function &F;
};

} // namespace payoff

#endif
