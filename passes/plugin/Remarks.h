// One remark for each decision, in the form that the farm reads back.
#ifndef PAYOFF_REMARKS_H
#define PAYOFF_REMARKS_H

#include "Sites.h"

#include "llvm/ADT/StringRef.h"

namespace payoff {

/// What a pass decided.
struct Decision {
  /// One CamelCase word, which becomes the remark's name.
  llvm::StringRef Name;
  llvm::StringRef Message;
};

/// Reports a rewrite of `At`, which must still be in its function. `Transform` is the bare name.
void remarkFired(const char *Transform, const Decision &What, const llvm::Instruction &At,
                 const LoopFeatures &Features);

/// Reports why `At` was left alone.
void remarkDeclined(const char *Transform, const Decision &Why, const llvm::Instruction &At,
                    const LoopFeatures &Features);

/// Reports what a policy could know of the loop around `At`, for one to be learned from.
void remarkFeatures(const char *Transform, const llvm::Instruction &At,
                    const LoopFeatures &Features);

/// Reports what was done to the loop that begins at `Start`, with its id and its features.
void remarkOnLoop(const char *Pass, llvm::StringRef Name, LoopId Id, const llvm::DebugLoc &Start,
                  const llvm::BasicBlock &Header, const LoopFeatures &Features);

} // namespace payoff

#endif
