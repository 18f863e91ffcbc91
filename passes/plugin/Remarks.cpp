#include "Remarks.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr StringLiteral UnknownFeature = "unknown";

template <typename Number>
ore::NV featureArgument(StringRef Key, const char *Format, std::optional<Number> Value) {
  return Value ? ore::NV(Key, formatv(Format, *Value).str()) : ore::NV(Key, UnknownFeature);
}

template <typename Remark>
void emitDecision(const char *Transform, const Decision &What, const Instruction &At,
                  const LoopFeatures &Features) {
  OptimizationRemarkEmitter(At.getFunction()).emit([&] {
    ore::NV Element = Features.ElementType ? ore::NV("ElementType", Features.ElementType)
                                           : ore::NV("ElementType", UnknownFeature);
    return Remark(Transform, What.Name, &At)
           << What.Message << " (trip count "
           << featureArgument("TripCount", "{0}", Features.TripCount) << ", branch probability "
           << featureArgument("BranchProbability", "{0:F4}", Features.BranchProbability)
           << ", element type " << Element << ", loop size "
           << featureArgument("LoopSize", "{0}", Features.LoopSize) << ")";
  });
}

} // namespace

void remarkFired(const char *Transform, const Decision &What, const Instruction &At,
                 const LoopFeatures &Features) {
  emitDecision<OptimizationRemark>(Transform, What, At, Features);
}

void remarkDeclined(const char *Transform, const Decision &Why, const Instruction &At,
                    const LoopFeatures &Features) {
  emitDecision<OptimizationRemarkMissed>(Transform, Why, At, Features);
}

static void emitWithFeatures(OptimizationRemarkAnalysis &Remark, const LoopFeatures &Features) {
  for (const Feature &Known : listFeatures(Features))
    Remark << " " << Known.Name << "=" << ore::NV(Known.Name, Known.Text);
  OptimizationRemarkEmitter(&Remark.getFunction()).emit(Remark);
}

void remarkFeatures(const char *Transform, const Instruction &At, const LoopFeatures &Features) {
  OptimizationRemarkAnalysis Remark(Transform, "Features", &At);
  Remark << "features:";
  emitWithFeatures(Remark, Features);
}

void remarkOnLoop(const char *Pass, StringRef Name, LoopId Id, const DebugLoc &Start,
                  const BasicBlock &Header, const LoopFeatures &Features) {
  OptimizationRemarkAnalysis Remark(Pass, Name, Start, &Header);
  Remark << Name.lower() << " loop " << ore::NV("Loop", formatv("L{0:x-8}", Id).str());
  emitWithFeatures(Remark, Features);
}

} // namespace payoff
