// One spelling for what LLVM's versions spell differently, where several files need it.
#ifndef PAYOFF_LLVMVERSIONS_H
#define PAYOFF_LLVMVERSIONS_H

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace payoff {

#if LLVM_VERSION_MAJOR >= 23
/// A pass that `optnone` and a bisection may skip, and one that they may not.
template <typename Pass> using OptionalPass = llvm::OptionalPassInfoMixin<Pass>;
template <typename Pass> using RequiredPass = llvm::RequiredPassInfoMixin<Pass>;

using ConditionalBranch = llvm::CondBrInst;

inline bool isBranch(const llvm::Instruction &I) {
  return llvm::isa<llvm::CondBrInst, llvm::UncondBrInst>(I);
}
#else
template <typename Pass> using OptionalPass = llvm::PassInfoMixin<Pass>;
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it stands in for a mixin of LLVM 23.
template <typename Pass> struct RequiredPass : llvm::PassInfoMixin<Pass> {
  static bool isRequired() { return true; }
};

using ConditionalBranch = llvm::BranchInst;

inline bool isBranch(const llvm::Instruction &I) { return llvm::isa<llvm::BranchInst>(I); }
#endif

inline ConditionalBranch *asConditionalBranch(llvm::Instruction &I) {
  return isBranch(I) && I.getNumSuccessors() == 2 ? llvm::cast<ConditionalBranch>(&I) : nullptr;
}

} // namespace payoff

#endif
