// How well each branch is predicted, which clang's own profile does not say.
//
// The file has a line for each branch: its runs, its misses, and its name. Repeated names add up.
#ifndef PAYOFF_BRANCHPROFILE_H
#define PAYOFF_BRANCHPROFILE_H

#include "LlvmVersions.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace payoff {

/// The conditional branches of the front end's output, by names that another build of it shares.
std::vector<std::pair<std::string, ConditionalBranch *>> nameBranches(llvm::Module &M);

/// Makes the program append its branches' lines to `Path` as it exits.
struct RecordBranchesPass : RequiredPass<RecordBranchesPass> {
  std::string Path;

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) const;
};

struct BranchCounts {
  uint64_t Runs = 0, Misses = 0;
};

llvm::Expected<llvm::StringMap<BranchCounts>> readBranchProfile(llvm::StringRef Path);

/// Its marks are payoff's own, so the rest of LLVM compiles as it does for the baseline.
struct MarkBranchesPass : OptionalPass<MarkBranchesPass> {
  llvm::StringMap<BranchCounts> Profile;

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) const;
};

/// From a mark, or else from `__builtin_unpredictable`.
std::optional<bool> isUnpredictable(const llvm::Instruction &Branch);

} // namespace payoff

#endif
