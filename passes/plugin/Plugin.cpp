// The entry point that clang and opt look for.
#include "ConditionalPromotion.h"
#include "EvlReverse.h"
#include "GepReassociation.h"
#include "MinFinding.h"
#include "Registration.h"
#include "VectorMemory.h"

#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

static void registerPayoffTransforms(llvm::PassBuilder &PB) {
  payoff::registerConditionalPromotion(PB);
  payoff::registerMinFinding(PB);
  payoff::registerGepReassociation(PB);
  payoff::registerEvlReverse(PB);
  payoff::registerVectorMemory(PB);
  payoff::placeRequestedTransforms(PB);
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  llvm::PassPluginLibraryInfo Info{};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "payoff";
  Info.PluginVersion = LLVM_VERSION_STRING;
  Info.RegisterPassBuilderCallbacks = registerPayoffTransforms;
  return Info;
}
