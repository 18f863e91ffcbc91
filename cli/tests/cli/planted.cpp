// Two passes with faults for a bisection to find. -DFAULT names the one that joins the pipeline.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

using namespace llvm;

struct RepeatedLoads : PassInfoMixin<RepeatedLoads> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (auto *Load = dyn_cast<LoadInst>(&I); Load && F.getName() == "sum")
        for (int Copy = 0; Copy < 20; Copy++)
          IRBuilder<>(Load).CreateLoad(Load->getType(), Load->getPointerOperand(),
                                       /*isVolatile=*/true);
    return PreservedAnalyses::none();
  }
};

struct SwappedOperands : PassInfoMixin<SwappedOperands> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::Sub && F.getName() == "sum")
        I.getOperandUse(0).swap(I.getOperandUse(1));
    return PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "planted", "1", [](PassBuilder &Builder) {
            Builder.registerScalarOptimizerLateEPCallback(
                [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FAULT()); });
          }};
}
