// What the transforms need in order to run in a pipeline that `-flto` has split in two.
//
//                      when a source is compiled        at link time
//   ThinLTO            nothing                          every transform
//   full LTO           those before the vectorizer      those again, on loops that are still as
//                                                       written; then those that come last
//
// Full LTO vectorizes and unrolls on both sides of the split, so a transform that needs the
// source's loops cannot wait for the link.
#ifndef PAYOFF_LINK_TIME_H
#define PAYOFF_LINK_TIME_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class BasicBlock;
class Function;
class Module;
} // namespace llvm

namespace payoff {

/// Makes the link fail, with advice, unless the linker loads the plugin. Otherwise the transforms
/// that were left to it would silently do nothing.
void requirePluginInLinker(llvm::Module &M);

/// Undoes that. Returns whether there was anything to undo.
bool dropPluginRequirement(llvm::Module &M);

/// The headers of the loops that have not been vectorized, unrolled or versioned.
llvm::SmallVector<llvm::BasicBlock *> findLoopsAsWritten(llvm::Function &F);

} // namespace payoff

#endif
