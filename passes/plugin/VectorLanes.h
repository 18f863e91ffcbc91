// What can be told about the lanes of a vector from the instructions that made it.
#ifndef PAYOFF_VECTORLANES_H
#define PAYOFF_VECTORLANES_H

#include "llvm/ADT/APInt.h"

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace payoff {

/// The scalar that fills every lane of `Vector`, or null. A poison lane disqualifies it, because
/// callers move lanes around.
llvm::Value *scalarOfSplat(llvm::Value *Vector);

bool isAllTrue(llvm::Value *Mask);

/// The lanes of a fixed-length mask that are not known to be false.
llvm::APInt possiblyTrueLanes(llvm::Value *Mask);

/// The lanes of a fixed-length mask that are known to be true.
llvm::APInt certainlyTrueLanes(llvm::Value *Mask);

/// Whether each lane of `I` depends on the same lane of its operands alone, and cannot trap.
bool isHarmlessLaneWise(const llvm::Instruction &I);

} // namespace payoff

#endif
