// How a transform gets its name in `-passes=` and its place in the standard pipeline.
#ifndef PAYOFF_REGISTRATION_H
#define PAYOFF_REGISTRATION_H

#include "LlvmVersions.h"
#include "Sites.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/PassManager.h"

#include <functional>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

/// Where `-payoff-transform` puts a pass. Passes in one place run in command-line order.
enum class Placement : uint8_t {
  /// After inlining and scalar simplification, just before the loop vectorizer.
  BeforeVectorizer,
  /// After every other IR optimization, so that none of them can undo the pass.
  Last,
};

struct TransformInfo {
  const char *Name;
  /// The valid spellings, shown when a parameter is refused.
  llvm::StringRef Usage;
  /// Adds the pass for the text between the angle brackets, which is empty for the bare name.
  /// Returns false if that text is not valid.
  std::function<bool(llvm::StringRef Parameter, llvm::FunctionPassManager &)> AddPass;
  Placement Where;
  /// A function pipeline in `opt` syntax, or nothing. It follows the pass in the standard pipeline,
  /// but only in functions for which the pass did not return `PreservedAnalyses::all()`.
  llvm::StringRef Cleanup;
  /// Finds the loops that it could rewrite, whatever its parameter, and changes nothing.
  Sites (*Survey)(llvm::Function &, llvm::FunctionAnalysisManager &);
  /// The parameter with which a pass before the vectorizer is rehearsed.
  llvm::StringRef Rehearsed = "";

  /// Only before the vectorizer is a loop's trip count the source's.
  bool canBeVersioned() const { return Where == Placement::BeforeVectorizer; }
};

/// Makes a transform known to `-passes=` and to `-payoff-transform`.
void registerTransform(llvm::PassBuilder &PB, const TransformInfo &Info);

/// Schedules what `-payoff-transform` and `-payoff-policy` ask for. Call it after every
/// `registerTransform`.
void placeRequestedTransforms(llvm::PassBuilder &PB);

} // namespace payoff

#endif
