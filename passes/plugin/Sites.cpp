#include "Sites.h"

#include "LoopContext.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace payoff {

static constexpr StringLiteral HeldBackMark = "payoff.held";

static BasicBlock *headerAround(const BasicBlock &Block, const LoopInfo &LI) {
  const Loop *L = LI.getLoopFor(&Block);
  return L ? L->getHeader() : nullptr;
}

LoopIds identifyLoops(Function &F, Turn When) {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  // ThinLTO exports a static function under a suffix that differs from build to build.
  auto [Name, Suffix] = F.getName().split(".llvm.");
  bool IsStatic = F.hasLocalLinkage() || !Suffix.empty();
  StringRef File = IsStatic ? sys::path::filename(F.getParent()->getSourceFileName()) : "";
  LoopIds Ids;
  for (const Loop *L : LI.getLoopsInPreorder()) {
    std::string Identity = formatv("{0}:{1}#{2}@{3}", File, Name, Ids.size(), int(When));
    Ids[L->getHeader()] = std::max<LoopId>(MD5Hash(Identity), 1);
  }
  return Ids;
}

void addSite(Sites &Found, const Site &New) {
  auto *Old = find_if(Found, [&](const Site &Other) { return Other.Header == New.Header; });
  if (Old == Found.end()) {
    Found.push_back(New);
    Found.back().Features.Places = 1;
    return;
  }
  LoopFeatures &Merged = Old->Features;
  Merged.Places = Merged.Places.value_or(1) + 1;
  if (New.Features.ElementType->getScalarSizeInBits() > Merged.ElementType->getScalarSizeInBits())
    Merged.ElementType = New.Features.ElementType;
  if (Merged.Form != New.Features.Form)
    Merged.Form = "mixed";
  if (Merged.Stored)
    Merged.Stored =
        New.Features.Stored ? std::max(Merged.Stored, New.Features.Stored) : std::nullopt;
  auto KeepIfShared = [&](auto Field) {
    if (Merged.*Field != New.Features.*Field)
      Merged.*Field = std::nullopt;
  };
  KeepIfShared(&LoopFeatures::BranchProbability);
  KeepIfShared(&LoopFeatures::UnpredictableGuard);
  KeepIfShared(&LoopFeatures::KeepsLastOfEquals);
}

Sites surveyInstructions(Function &F, FunctionAnalysisManager &FAM,
                         function_ref<Type *(Instruction &)> ElementOf) {
  LoopContext Context(F, FAM);
  Sites Found;
  for (Instruction &I : instructions(F))
    if (Type *Element = ElementOf(I))
      addSite(Found, {headerAround(*I.getParent(), Context.LI), &I,
                      describeLoop(Context.LI.getLoopFor(I.getParent()), Context.SE,
                                   Element->getScalarType())});
  return Found;
}

bool isHeldBack(const Instruction &I) { return I.hasMetadata(HeldBackMark); }

bool isHeldBack(const Loop &L) { return isHeldBack(*L.getHeader()->getTerminator()); }

OnlyWithin::OnlyWithin(Function &F, ArrayRef<BasicBlock *> Headers) : F(F) {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  for (Instruction &I : instructions(F))
    if (!is_contained(Headers, headerAround(*I.getParent(), LI)))
      I.setMetadata(HeldBackMark, MDNode::get(F.getContext(), {}));
}

OnlyWithin::~OnlyWithin() {
  for (Instruction &I : instructions(F))
    I.setMetadata(HeldBackMark, nullptr);
}

} // namespace payoff
