// The rules of `vector-memory`.
#ifndef PAYOFF_VECTORRULES_H
#define PAYOFF_VECTORRULES_H

#include "VectorRemarks.h"

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace payoff {

/// What a rule is given: one instruction, and the means to say what became of it.
class RuleSite {
public:
  RuleSite(llvm::Instruction &Subject, const llvm::TargetTransformInfo &TTI,
           const VectorRemarks &Remarks)
      : Subject(Subject), TTI(TTI), Remarks(Remarks) {}

  [[nodiscard]] llvm::Instruction &subject() const { return Subject; }

  [[nodiscard]] const llvm::TargetTransformInfo &target() const { return TTI; }

  /// Call this before the rewrite, so that the remark describes the loop as it was.
  void fire(const Decision &What) {
    Remarks.fired(What, Subject);
    Fired = true;
  }

  [[nodiscard]] bool fired() const { return Fired; }

  void decline(const Decision &Why) { Reasons.push_back(&Why); }

  void reportReasons() const {
    for (const Decision *Why : Reasons)
      Remarks.declined(*Why, Subject);
  }

  /// Erases the subject and whatever only it used. `Replacement` is null for a store.
  void replaceWith(llvm::Value *Replacement);

private:
  llvm::Instruction &Subject;
  const llvm::TargetTransformInfo &TTI;
  const VectorRemarks &Remarks;
  llvm::SmallVector<const Decision *> Reasons;
  bool Fired = false;
};

// Each rule ignores, without a remark, the kinds of instruction that it is not about.
void applyUniformRule(RuleSite &Site);
void applyOneLaneRule(RuleSite &Site);
void applyConsecutiveRule(RuleSite &Site);
void applySplatGepRule(RuleSite &Site);
void applyExtractRule(RuleSite &Site);
void applyDemandedRule(RuleSite &Site);

} // namespace payoff

#endif
