#include "Registration.h"

#include "BranchProfile.h"
#include "Gating.h"
#include "Remarks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

#include <cstdlib>
#include <map>
#include <mutex>

using namespace llvm;

namespace payoff {
namespace {

cl::list<std::string> RequestedTransforms("payoff-transform", cl::value_desc("NAME<PARAMETER>"),
                                          cl::desc("Add a payoff transform to the pipeline"));

cl::opt<std::string> PolicyPath("payoff-policy", cl::value_desc("FILE"),
                                cl::desc("Apply payoff's transforms where this policy says"));
cl::opt<std::string> PolicyCore("payoff-core", cl::value_desc("NAME"),
                                cl::desc("The core whose rules to obey, in place of -mtune's"));

cl::opt<std::string> RecordingPath("payoff-record-branches", cl::value_desc("FILE"),
                                   cl::desc("Make the program record how its branches predict"));
cl::opt<std::string> BranchProfilePath("payoff-branches", cl::value_desc("FILE"),
                                       cl::desc("Read what -payoff-record-branches recorded"));

// A threaded host, such as a linker, registers the plugin with several builders at once.
std::mutex KnownTransformsLock;
std::map<StringRef, TransformInfo> KnownTransforms;

/// Runs a transform and cleans up after it, leaving no trace where it does not fire.
class TransformWithCleanup : public PassInfoMixin<TransformWithCleanup> {
public:
  TransformInfo Info;
  FunctionPassManager Transform;
  FunctionPassManager Cleanup;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    // An analysis that later passes keep up to date can differ from one that they compute afresh,
    // so whatever only the transform asked for is dropped again.
    PreservedAnalyses AsBefore = PreservedAnalyses::all();
    abandonUnlessCached<DominatorTreeAnalysis, LoopAnalysis, ScalarEvolutionAnalysis,
                        MemorySSAAnalysis>(F, FAM, AsBefore);
    if (OptimizationRemarkEmitter::allowExtraAnalysis(F, Info.Name))
      for (const Site &Where : survey(Info, F, FAM))
        remarkFeatures(Info.Name, *Where.At, Where.Features);
    if (Transform.run(F, FAM).areAllPreserved())
      return AsBefore;
    Cleanup.run(F, FAM);
    return PreservedAnalyses::none();
  }

private:
  template <typename... Analyses>
  static void abandonUnlessCached(Function &F, FunctionAnalysisManager &FAM,
                                  PreservedAnalyses &Preserved) {
    ((FAM.getCachedResult<Analyses>(F) ? void() : void(Preserved.abandon<Analyses>())), ...);
  }
};

[[noreturn]] void failWithUsageError(const Twine &Message) {
  // Some clangs answer report_fatal_error with a crash dump, which a typo does not deserve.
  errs() << "payoff: " << Message << '\n';
  std::_Exit(EXIT_FAILURE);
}

StringRef bareTransformName(StringRef Spelling) { return Spelling.split('<').first; }

void addSpelledPass(const TransformInfo &Info, StringRef Spelling, FunctionPassManager &FPM) {
  StringRef Parameter = Spelling.drop_front(StringRef(Info.Name).size());
  bool WellFormed = Parameter.empty() || (Parameter.consume_front("<") &&
                                          Parameter.consume_back(">") && !Parameter.empty());
  if (!WellFormed || !Info.AddPass(Parameter, FPM))
    failWithUsageError("invalid parameter in '" + Spelling + "'; expected " + Info.Usage);
}

TransformInfo findKnownTransform(StringRef Spelling) {
  std::scoped_lock Guard(KnownTransformsLock);
  auto Found = KnownTransforms.find(bareTransformName(Spelling));
  if (Found == KnownTransforms.end())
    failWithUsageError("unknown transform '" + Spelling + "'; expected one of " +
                       join(make_first_range(KnownTransforms), ", "));
  return Found->second;
}

/// `AddTransform` is called for each pipeline that reaches the transform's place.
void place(PassBuilder &PB, const TransformInfo &Info,
           const std::function<void(FunctionPassManager &)> &AddTransform) {
  // A bad parameter is an error even in a pipeline that never reaches the extension point.
  FunctionPassManager Discarded;
  AddTransform(Discarded);

  auto Build = [&PB, Info, AddTransform] {
    TransformWithCleanup Pass;
    Pass.Info = Info;
    AddTransform(Pass.Transform);
    if (!Info.Cleanup.empty())
      if (Error Failure = PB.parsePassPipeline(Pass.Cleanup, Info.Cleanup))
        report_fatal_error(std::move(Failure));
    return Pass;
  };
  switch (Info.Where) {
  case Placement::BeforeVectorizer:
    PB.registerVectorizerStartEPCallback(
        [Build](FunctionPassManager &FPM, auto...) { FPM.addPass(Build()); });
    break;
  case Placement::Last:
    PB.registerOptimizerLastEPCallback([Build](ModulePassManager &MPM, auto...) {
      MPM.addPass(createModuleToFunctionPassAdaptor(Build()));
    });
    break;
  }
}

void placeGated(PassBuilder &PB, StringRef Subject, const std::vector<RuleSet> &Sets) {
  TransformInfo Info = findKnownTransform(Subject);
  place(PB, Info, [Info, Sets](FunctionPassManager &FPM) {
    GatedPass Pass{{}, Info, Sets, PolicyCore, {}};
    for (const RuleSet &Set : Sets)
      for (const PolicyRule &Rule : Set.Rules) {
        if (bareTransformName(Rule.Action) != Info.Name)
          failWithUsageError("rule " + Rule.Id + " is not a form of " + Info.Name);
        if (auto [Entry, IsNew] = Pass.Actions.try_emplace(Rule.Action); IsNew)
          addSpelledPass(Info, Rule.Action, Entry->second);
      }
    FPM.addPass(std::move(Pass));
  });
}

void placeBranchProfile(PassBuilder &PB) {
  auto AtStart = [&](const auto &Pass) {
    PB.registerPipelineStartEPCallback([Pass](ModulePassManager &MPM, auto...) {
      MPM.addPass(std::decay_t<decltype(Pass)>(Pass));
    });
  };
  if (!BranchProfilePath.empty()) {
    Expected<StringMap<BranchCounts>> Profile = readBranchProfile(BranchProfilePath);
    if (!Profile)
      failWithUsageError("cannot read " + BranchProfilePath + ": " + toString(Profile.takeError()));
    AtStart(MarkBranchesPass{{}, std::move(*Profile)});
  }
  if (!RecordingPath.empty())
    AtStart(RecordBranchesPass{{}, RecordingPath});
}

} // namespace

void registerTransform(PassBuilder &PB, const TransformInfo &Info) {
  PB.registerPipelineParsingCallback(
      [Info](StringRef Spelling, FunctionPassManager &FPM, ArrayRef<PassBuilder::PipelineElement>) {
        if (bareTransformName(Spelling) != Info.Name)
          return false;
        addSpelledPass(Info, Spelling, FPM);
        return true;
      });
  std::scoped_lock Guard(KnownTransformsLock);
  KnownTransforms.emplace(Info.Name, Info);
}

void placeRequestedTransforms(PassBuilder &PB) {
  placeBranchProfile(PB);
  std::map<std::string, std::vector<RuleSet>> Gated;
  if (!PolicyPath.empty()) {
    Expected<std::vector<RuleSet>> Sets = readPolicy(PolicyPath);
    if (!Sets)
      failWithUsageError("cannot read " + PolicyPath + ": " + toString(Sets.takeError()));
    for (const RuleSet &Set : *Sets)
      Gated[Set.Subject].push_back(Set);
  }
  for (StringRef Spelling : RequestedTransforms) {
    TransformInfo Info = findKnownTransform(Spelling);
    place(PB, Info,
          [Info, Spelling](FunctionPassManager &FPM) { addSpelledPass(Info, Spelling, FPM); });
    // What is asked for by name is always on.
    Gated.erase(Info.Name);
  }
  for (const auto &[Subject, Sets] : Gated)
    placeGated(PB, Subject, Sets);
}

} // namespace payoff
