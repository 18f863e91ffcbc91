#include "Registration.h"

#include "BranchProfile.h"
#include "LinkTime.h"
#include "Placed.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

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

cl::list<std::string> OnlyLoops("payoff-only-loop", cl::value_desc("ID"), cl::CommaSeparated,
                                cl::desc("Rewrite no loop but these"));
cl::list<std::string> ProbedLoops("payoff-probe-loop", cl::value_desc("ID"), cl::CommaSeparated,
                                  cl::desc("Mark where these loops are entered and left"));
cl::opt<ProbeKind> ChosenProbe(
    "payoff-probe", cl::desc("What those marks do"), cl::init(ProbeKind::Clock),
    cl::values(clEnumValN(ProbeKind::Clock, "clock", "Call payoff's runtime, which reads a clock"),
               clEnumValN(ProbeKind::Mark, "mark", "Nothing, but payoff's QEMU plugin sees them")));

// A threaded host, such as a linker, registers the plugin with several builders at once.
std::mutex KnownTransformsLock;
std::map<StringRef, TransformInfo> KnownTransforms;

/// The part of a build that the pipeline under construction is, as far as its extension points have
/// shown.
struct PipelineSoFar {
  /// A link-time pipeline has no start.
  bool HasStart = false;
  bool HasVectorizer = false;
  bool IsFullLinkTime = false;
};

/// Ends a pipeline: runs the transforms that come last, or leaves them to the linker.
/// A bisection must not skip it, since it removes the requirement for the plugin.
class LastTransforms : public RequiredPass<LastTransforms> {
public:
  ModulePassManager Transforms;
  /// Whether the linker has work to do, if it is to optimize this module again.
  bool HasWorkForLinker = false;
  /// LLVM 19 does not tell a plugin, so there the module must show it.
  std::optional<bool> IsBeforeLink;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    if (IsBeforeLink.value_or(M.getModuleFlag("EnableSplitLTOUnit") != nullptr)) {
      if (!HasWorkForLinker)
        return PreservedAnalyses::all();
      requirePluginInLinker(M);
      return keepingFunctions();
    }
    bool WasRequired = dropPluginRequirement(M);
    PreservedAnalyses Preserved = Transforms.run(M, MAM);
    if (WasRequired)
      Preserved.intersect(keepingFunctions());
    return Preserved;
  }

private:
  static PreservedAnalyses keepingFunctions() {
    PreservedAnalyses Preserved = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
    Preserved.preserve<FunctionAnalysisManagerModuleProxy>();
    return Preserved;
  }
};

/// Makes each requested transform's pass, for each pipeline that reaches its place.
struct Schedule {
  std::vector<std::function<TransformWithCleanup()>> BeforeVectorizer, Last;
  LoopChoices Choices;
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

std::vector<LoopId> parseLoopIds(const cl::list<std::string> &Option) {
  std::vector<LoopId> Ids;
  for (StringRef Spelling : Option)
    if (Spelling.size() != 9 || !Spelling.starts_with("L") ||
        Spelling.drop_front().getAsInteger(16, Ids.emplace_back()))
      failWithUsageError("invalid loop '" + Spelling + "' in -" + Option.ArgStr +
                         "; expected an id such as L0123abcd");
  return Ids;
}

void addCleanup(PassBuilder &PB, const TransformInfo &Info, FunctionPassManager &FPM) {
  if (!Info.Cleanup.empty())
    if (Error Failure = PB.parsePassPipeline(FPM, Info.Cleanup))
      report_fatal_error(std::move(Failure));
}

void place(PassBuilder &PB, Schedule &Plan, const TransformInfo &Info,
           const std::function<void(TransformWithCleanup &)> &AddTransform) {
  // A bad parameter is an error even in a pipeline that never reaches the extension point.
  TransformWithCleanup Discarded;
  AddTransform(Discarded);

  auto Build = [&PB, Info, AddTransform, Choices = Plan.Choices] {
    TransformWithCleanup Pass;
    Pass.Info = Info;
    Pass.Choices = Choices;
    AddTransform(Pass);
    addCleanup(PB, Info, Pass.Cleanup);
    if (Info.Where == Placement::BeforeVectorizer) {
      Pass.Foresight = Rehearsal{&PB, FunctionPassManager()};
      Info.AddPass(Info.Rehearsed, Pass.Foresight->Rewrite);
      addCleanup(PB, Info, Pass.Foresight->Rewrite);
    }
    return Pass;
  };
  (Info.Where == Placement::Last ? Plan.Last : Plan.BeforeVectorizer).emplace_back(Build);
}

[[maybe_unused]] std::optional<bool> isBeforeLink() { return std::nullopt; }

[[maybe_unused]] std::optional<bool> isBeforeLink(ThinOrFullLTOPhase Phase) {
  return Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink;
}

/// `LinkTime.h` says what runs where under `-flto`.
void registerSchedule(PassBuilder &PB, const Schedule &Plan) {
  auto SoFar = std::make_shared<PipelineSoFar>();
  PB.registerPipelineStartEPCallback([SoFar](auto &&...) { SoFar->HasStart = true; });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [SoFar](auto &&...) { SoFar->IsFullLinkTime = true; });
  PB.registerVectorizerStartEPCallback([Plan, SoFar](FunctionPassManager &FPM, auto...) {
    SoFar->HasVectorizer = true;
    Turn When = SoFar->IsFullLinkTime ? Turn::AgainAtLinkTime : Turn::BeforeVectorizer;
    for (const auto &Build : Plan.BeforeVectorizer) {
      TransformWithCleanup Pass = Build();
      Pass.When = When;
      FPM.addPass(std::move(Pass));
    }
    if (!Plan.Choices.Probed.empty())
      FPM.addPass(ProbeLoopsPass{{}, Plan.Choices, When});
  });
  auto End = [Plan, SoFar](ModulePassManager &MPM, OptimizationLevel Level, auto... Phase) {
    PipelineSoFar Pipeline = std::exchange(*SoFar, {});
    LastTransforms Pass;
    for (const auto &Build : Plan.Last)
      Pass.Transforms.addPass(createModuleToFunctionPassAdaptor(Build()));
    if (!Plan.Choices.Probed.empty())
      Pass.Transforms.addPass(
          createModuleToFunctionPassAdaptor(ProbeLoopsPass{{}, Plan.Choices, Turn::Last}));
    Pass.HasWorkForLinker = !Plan.Last.empty() || !Pipeline.HasVectorizer;
    // At -O0 there is no link-time pipeline to leave anything to.
    bool MayBeBeforeLink = Pipeline.HasStart && Level != OptimizationLevel::O0;
    Pass.IsBeforeLink = MayBeBeforeLink ? isBeforeLink(Phase...) : false;
    MPM.addPass(std::move(Pass));
  };
  PB.registerOptimizerLastEPCallback(End);
  PB.registerFullLinkTimeOptimizationLastEPCallback(End);
}

void placeGated(PassBuilder &PB, Schedule &Plan, StringRef Subject,
                const std::vector<RuleSet> &Sets) {
  TransformInfo Info = findKnownTransform(Subject);
  place(PB, Plan, Info, [Info, Sets](TransformWithCleanup &Pass) {
    Pass.Gating = Gate{Sets, PolicyCore, {}};
    for (const RuleSet &Set : Sets)
      for (const PolicyRule &Rule : Set.Rules) {
        if (bareTransformName(Rule.Action) != Info.Name)
          failWithUsageError("rule " + Rule.Id + " is not a form of " + Info.Name);
        if (auto [Entry, IsNew] = Pass.Gating->Actions.try_emplace(Rule.Action); IsNew)
          addSpelledPass(Info, Rule.Action, Entry->second);
      }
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
  Schedule Plan;
  Plan.Choices = {parseLoopIds(OnlyLoops), parseLoopIds(ProbedLoops), ChosenProbe};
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
    place(PB, Plan, Info, [Info, Spelling](TransformWithCleanup &Pass) {
      addSpelledPass(Info, Spelling, Pass.Transform);
    });
    // What is asked for by name is always on.
    Gated.erase(Info.Name);
  }
  for (const auto &[Subject, Sets] : Gated)
    placeGated(PB, Plan, Subject, Sets);
  if (!Plan.BeforeVectorizer.empty() || !Plan.Last.empty() || !Plan.Choices.Probed.empty())
    registerSchedule(PB, Plan);
}

} // namespace payoff
