// Remarks about one vector instruction, with the features of the loop around it.
#ifndef PAYOFF_VECTORREMARKS_H
#define PAYOFF_VECTORREMARKS_H

#include "Remarks.h"

#include "llvm/IR/PassManager.h"

namespace payoff {

class VectorRemarks {
public:
  VectorRemarks(const char *Transform, llvm::FunctionAnalysisManager &FAM)
      : Transform(Transform), FAM(FAM) {}

  void fired(const Decision &What, llvm::Instruction &At) const;
  void declined(const Decision &Why, llvm::Instruction &At) const;

private:
  [[nodiscard]] LoopFeatures featuresAt(llvm::Instruction &At) const;

  const char *Transform;
  llvm::FunctionAnalysisManager &FAM;
};

} // namespace payoff

#endif
