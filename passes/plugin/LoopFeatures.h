// What is known at compile time about whether a rewrite will pay off.
#ifndef PAYOFF_LOOPFEATURES_H
#define PAYOFF_LOOPFEATURES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace llvm {
class BasicBlock;
class DominatorTree;
class Instruction;
class Loop;
class ScalarEvolution;
class Type;
} // namespace llvm

namespace payoff {

enum class StoredValue : uint8_t { Constant, Counter, Data };

/// What the rewrite would do to a loop, as a rehearsal on a copy showed.
struct LoopOutlook {
  /// "never", "always", only "before" the rewrite, or only "afterwards".
  const char *Vectorizes;
  /// LLVM's estimate of an iteration's cost afterwards, over that before.
  double CostRatio;
  /// Of the conditional branches in an iteration.
  int64_t BranchesRemoved;
  /// The integer registers that are not held throughout the loop afterwards.
  int64_t SpareRegisters;
};

struct LoopFeatures {
  /// A constant trip count, or else a profile's estimate.
  std::optional<uint64_t> TripCount;
  /// How often the deciding condition holds. From a profile or a hint, never from a heuristic.
  std::optional<double> BranchProbability;
  /// Whether that condition often defeats a branch predictor. From a profile or a hint too.
  std::optional<bool> UnpredictableGuard;
  llvm::Type *ElementType = nullptr;
  /// IR instructions in the loop.
  std::optional<uint64_t> LoopSize;
  /// The shape of what would be rewritten, in the transform's own words.
  llvm::StringRef Form;
  /// Where all that would be rewritten is plain stores, the least predictable of their values.
  std::optional<StoredValue> Stored;
  /// Of a search.
  std::optional<bool> KeepsLastOfEquals;
  /// The width of the target's vector registers.
  std::optional<uint64_t> RegisterBits;
  /// 1 for a loop that no other encloses.
  std::optional<uint64_t> LoopDepth;
  /// The places in the loop that would be rewritten.
  std::optional<uint64_t> Places;
  std::optional<LoopOutlook> Outlook;
};

/// A feature that is known, by its name in a policy.
struct Feature {
  llvm::StringRef Name;
  std::string Text;
  std::optional<double> Number;
};

/// Whether only a rehearsal can tell it.
bool isOutlookFeature(llvm::StringRef Name);

llvm::SmallVector<Feature> listFeatures(const LoopFeatures &Features);

/// Every feature but those of the condition. `L` is null for code outside any loop.
LoopFeatures describeLoop(llvm::Loop *L, llvm::ScalarEvolution &SE, llvm::Type *ElementType);

/// The weighted share of the true side of a two-way branch or a select.
std::optional<double> probabilityOfTrue(const llvm::Instruction &Choice);

/// The share of the iterations of `L` that run `Block`, if every branch on the way has weights.
std::optional<double> probabilityOfReaching(const llvm::BasicBlock &Block, const llvm::Loop &L,
                                            const llvm::DominatorTree &DT);

/// Of the branch that every iteration of `L` takes on its way to `Block`, or past it.
std::optional<bool> hasUnpredictableGuard(const llvm::BasicBlock &Block, const llvm::Loop &L,
                                          const llvm::DominatorTree &DT);

} // namespace payoff

#endif
