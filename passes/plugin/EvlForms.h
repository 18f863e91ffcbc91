// The three alternatives to a `vp.reverse`. Each returns whether it changed the function.
#ifndef PAYOFF_EVLFORMS_H
#define PAYOFF_EVLFORMS_H

#include "Sites.h"
#include "VectorRemarks.h"

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace payoff {

/// The loops that reverse a vector, or walk down memory although their reverses have cancelled.
Sites surveyReverses(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Turns each reversed load and store into an access with a negative stride.
bool useNegativeStrides(llvm::Function &F, const llvm::TargetTransformInfo &TTI,
                        const VectorRemarks &Remarks);

/// Turns each `vp.reverse` into a splice and a reverse of the whole vector.
bool useSplicedReverses(llvm::Function &F, const llvm::TargetTransformInfo &TTI,
                        const VectorRemarks &Remarks);

/// Runs lane-wise operations in the opposite lane order wherever that leaves fewer reverses.
/// `Remarks` is null when this only tidies up after another form.
bool cancelReversePairs(llvm::Function &F, const VectorRemarks *Remarks);

} // namespace payoff

#endif
