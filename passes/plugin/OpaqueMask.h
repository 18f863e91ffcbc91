// Keeps x86's back end from miscompiling the masked loads that a transform makes.
//
// Without AVX-512, the back ends of LLVM 19 and 22 simplify a masked load whose mask is constant.
// That goes wrong if they find the mask of one register to be constant only after splitting a
// wider vector: they load lanes that are switched off, or crash. The wider vector may be the load
// itself or anything that its mask is computed from, and what the back end will deduce cannot be
// told from the IR. So every such mask goes through a fence, which the back end cannot see through
// and which costs about one register move:
//
//   masked.load(p, m)   =>   masked.load(p, arithmetic.fence(sext m) < 0)
//
// The fence returns its operand, and a lane of `sext m` is negative just where `m` is true.
#ifndef PAYOFF_OPAQUEMASK_H
#define PAYOFF_OPAQUEMASK_H

namespace llvm {
class Instruction;
class TargetTransformInfo;
} // namespace llvm

namespace payoff {

/// Does nothing unless `I` is a contiguous masked or EVL load, on a target that needs this.
void hideMaskIfMiscompiled(llvm::Instruction &I, const llvm::TargetTransformInfo &TTI);

} // namespace payoff

#endif
