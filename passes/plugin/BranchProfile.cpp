#include "BranchProfile.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace payoff {

static constexpr StringLiteral OftenMissedMark = "payoff.often_missed";
static constexpr StringLiteral SeldomMissedMark = "payoff.seldom_missed";
/// A branch that is taken at random one time in four misses about this often.
static constexpr double OftenMissedShare = 0.3;
/// In fewer runs, the misses are mostly those of a predictor that is still learning.
static constexpr uint64_t FewestRuns = 1000;

std::vector<std::pair<std::string, ConditionalBranch *>> nameBranches(Module &M) {
  std::vector<std::pair<std::string, ConditionalBranch *>> Named;
  for (Function &F : M) {
    SmallVector<ConditionalBranch *> Branches;
    for (Instruction &I : instructions(F))
      if (ConditionalBranch *Branch = asConditionalBranch(I))
        Branches.push_back(Branch);
    StringRef File = F.hasLocalLinkage() ? sys::path::filename(M.getSourceFileName()) : "";
    // With the total in each name, a function that has gained or lost a branch matches nothing.
    for (auto [Index, Branch] : enumerate(Branches))
      Named.emplace_back(formatv("{0}:{1}#{2}/{3}", File, F.getName(), Index + 1, Branches.size()),
                         Branch);
  }
  return Named;
}

Expected<StringMap<BranchCounts>> readBranchProfile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return errorCodeToError(Buffer.getError());
  StringMap<BranchCounts> Profile;
  for (line_iterator Line(**Buffer); !Line.is_at_eof(); ++Line) {
    StringRef Rest = *Line;
    Rest.consume_front("\xEF\xBB\xBF");
    Rest = Rest.trim();
    if (Rest.empty())
      continue;
    if (Rest.contains('\r'))
      return createStringError("line " + Twine(Line.line_number()) +
                               ": a bare CR; end lines with LF or CRLF");
    BranchCounts Read;
    if (Rest.consumeInteger(10, Read.Runs) || !Rest.consume_front(" ") ||
        Rest.consumeInteger(10, Read.Misses) || !Rest.consume_front(" ") || !Rest.contains('#'))
      return createStringError("line " + Twine(Line.line_number()) +
                               ": expected a branch's runs, its misses and its name");
    Profile[Rest].Runs += Read.Runs;
    Profile[Rest].Misses += Read.Misses;
  }
  return Profile;
}

PreservedAnalyses MarkBranchesPass::run(Module &M, ModuleAnalysisManager &) const {
  for (const auto &[Name, Branch] : nameBranches(M)) {
    auto [Runs, Misses] = Profile.lookup(Name);
    if (Runs < FewestRuns)
      continue;
    bool IsOften = static_cast<double>(Misses) >= OftenMissedShare * static_cast<double>(Runs);
    Branch->setMetadata(IsOften ? OftenMissedMark : SeldomMissedMark,
                        MDNode::get(M.getContext(), {}));
  }
  return PreservedAnalyses::all();
}

std::optional<bool> isUnpredictable(const Instruction &Branch) {
  if (Branch.hasMetadata(SeldomMissedMark))
    return false;
  if (Branch.hasMetadata(OftenMissedMark) || Branch.hasMetadata(LLVMContext::MD_unpredictable))
    return true;
  return std::nullopt;
}

} // namespace payoff
