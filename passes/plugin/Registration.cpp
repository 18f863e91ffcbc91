#include "Registration.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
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

// A threaded host, such as a linker, registers the plugin with several builders at once.
std::mutex KnownTransformsLock;
std::map<StringRef, TransformInfo> KnownTransforms;

/// Runs a transform and cleans up after it, leaving no trace where it does not fire.
class TransformWithCleanup : public PassInfoMixin<TransformWithCleanup> {
public:
  FunctionPassManager Transform;
  FunctionPassManager Cleanup;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    // An analysis that later passes keep up to date can differ from one that they compute afresh,
    // so whatever only the transform asked for is dropped again.
    PreservedAnalyses AsBefore = PreservedAnalyses::all();
    abandonUnlessCached<DominatorTreeAnalysis, LoopAnalysis, ScalarEvolutionAnalysis,
                        MemorySSAAnalysis>(F, FAM, AsBefore);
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
  StringRef Parameter = Spelling.drop_front(Info.Name.size());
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

TransformWithCleanup buildWithCleanup(PassBuilder &PB, const TransformInfo &Info,
                                      StringRef Spelling) {
  TransformWithCleanup Pass;
  addSpelledPass(Info, Spelling, Pass.Transform);
  if (!Info.Cleanup.empty())
    if (Error Failure = PB.parsePassPipeline(Pass.Cleanup, Info.Cleanup))
      report_fatal_error(std::move(Failure));
  return Pass;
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
  for (StringRef Spelling : RequestedTransforms) {
    TransformInfo Info = findKnownTransform(Spelling);
    // A bad parameter is an error even in a pipeline that never reaches the extension point.
    FunctionPassManager Discarded;
    addSpelledPass(Info, Spelling, Discarded);

    auto Build = [&PB, Info, Spelling] { return buildWithCleanup(PB, Info, Spelling); };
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
}

} // namespace payoff
