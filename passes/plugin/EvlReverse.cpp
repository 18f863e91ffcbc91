#include "EvlReverse.h"

#include "EvlForms.h"
#include "Registration.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/TargetTransformInfo.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *EvlReverseName = "evl-reverse";

enum class ReverseForm : uint8_t { Strided, Splice, Cancel };

class EvlReversePass : public OptionalPass<EvlReversePass> {
public:
  explicit EvlReversePass(ReverseForm Form) : Form(Form) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    return rewrite(F, FAM) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  bool rewrite(Function &F, FunctionAnalysisManager &FAM) const {
    VectorRemarks Remarks(EvlReverseName, FAM);
    switch (Form) {
    case ReverseForm::Strided:
      return useNegativeStrides(F, FAM.getResult<TargetIRAnalysis>(F), Remarks);
    case ReverseForm::Splice:
      return useSplicedReverses(F, FAM.getResult<TargetIRAnalysis>(F), Remarks);
    case ReverseForm::Cancel:
      return cancelReversePairs(F, &Remarks);
    }
    llvm_unreachable("unknown form of reverse");
  }

  ReverseForm Form;
};

bool addEvlReversePass(StringRef Parameter, FunctionPassManager &FPM) {
  std::optional<ReverseForm> Form = StringSwitch<std::optional<ReverseForm>>(Parameter)
                                        .Case("strided", ReverseForm::Strided)
                                        .Case("splice", ReverseForm::Splice)
                                        .Case("cancel", ReverseForm::Cancel)
                                        .Default(std::nullopt);
  if (Form)
    FPM.addPass(EvlReversePass(*Form));
  return Form.has_value();
}

} // namespace

void registerEvlReverse(PassBuilder &PB) {
  registerTransform(PB, {EvlReverseName, "evl-reverse<strided|splice|cancel>", addEvlReversePass,
                         Placement::Last, /*Cleanup=*/"", surveyReverses});
}

} // namespace payoff
