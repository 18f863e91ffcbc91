// The three ways to touch an address only when a condition holds. For `if (c) *p = v` they are:
//
//   branch:  if (c) store v, p
//   masked:  masked.store <v, 0, ...>, p, <c, false, ...>
//   select:  store v, (c ? p : &slot)
//
// None of them touches `*p` when `c` is false, so `p` may then be null, read-only or poison. A
// masked access leaves its inactive lanes alone, and the stack slot is private to the function.
// `canGuardAccess` says which types and addresses each of them can take.
#ifndef PAYOFF_GUARDEDACCESS_H
#define PAYOFF_GUARDEDACCESS_H

#include "LoopContext.h"

#include "llvm/IR/IRBuilder.h"

namespace llvm {
class TargetTransformInfo;
} // namespace llvm

namespace payoff {

enum class GuardLowering : uint8_t {
  /// Jump around the access.
  Branch,
  /// A masked vector access whose first lane is the condition.
  Masked,
  /// A plain access of either the address or a stack slot.
  Select,
};

/// Whether the lowering can stand in for this load or store.
bool canGuardAccess(GuardLowering How, llvm::Instruction &Access);

/// Emits accesses of one address at a builder's position, and leaves the builder after them.
class GuardedAccess {
public:
  /// `Originals` are the loads and stores that are being replaced.
  GuardedAccess(GuardLowering How, llvm::ArrayRef<llvm::Instruction *> Originals,
                LoopContext &Context, const llvm::TargetTransformInfo &TTI);

  /// `Condition ? *Address : Otherwise`
  llvm::Value *load(llvm::IRBuilder<> &Builder, llvm::Value *Condition, llvm::Value *Otherwise);
  /// `if (Condition) *Address = New`
  void store(llvm::IRBuilder<> &Builder, llvm::Value *Condition, llvm::Value *New);
  /// `if (Condition) *Address = Change(*Address)`
  void update(llvm::IRBuilder<> &Builder, llvm::Value *Condition,
              llvm::function_ref<llvm::Value *(llvm::Value *)> Change);

private:
  void emitUnderBranch(llvm::IRBuilder<> &Builder, llvm::Value *Condition,
                       llvm::function_ref<void()> Emit);
  llvm::Value *addressOrDummy(llvm::IRBuilder<> &Builder, llvm::Value *Condition);
  llvm::Value *inFirstLane(llvm::IRBuilder<> &Builder, llvm::Value *Scalar) const;

  GuardLowering How;
  LoopContext &Context;
  llvm::Value *Address;
  llvm::Type *ElementType;
  llvm::Align Alignment;
  unsigned Lanes = 1;
  llvm::AllocaInst *Dummy = nullptr;
};

/// A stack slot in the entry block of `F`.
llvm::AllocaInst *createEntrySlot(llvm::Function &F, llvm::Type *Type, const llvm::Twine &Name);

} // namespace payoff

#endif
