// What can be told about the lanes of a vector from the instructions that made it.
#ifndef PAYOFF_VECTORLANES_H
#define PAYOFF_VECTORLANES_H

#include "llvm/ADT/APInt.h"

#include <optional>

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace payoff {

/// The scalar that fills every lane of `Vector`, or null. A poison lane disqualifies it, because
/// callers move lanes around.
llvm::Value *scalarOfSplat(llvm::Value *Vector);

bool isAllTrue(llvm::Value *Mask);

/// The lanes that `Vector` has at every vector length.
unsigned certainLaneCount(const llvm::Value *Vector);

/// The bits in a set of the lanes of `Vector`. There is one for each certain lane, and if the
/// vector is scalable, a last one that stands for all later lanes together. At the least
/// vector length there are none of those.
unsigned laneSetWidth(const llvm::Value *Vector);

/// The lane that `Index` names, if that is a certain lane of `Vector`.
std::optional<unsigned> constantLane(const llvm::Value *Index, const llvm::Value *Vector);

/// The lanes of a mask that are not known to be false.
llvm::APInt possiblyTrueLanes(llvm::Value *Mask);

/// The lanes of a mask that are known to be true.
llvm::APInt certainlyTrueLanes(llvm::Value *Mask);

/// Whether each lane of `I` depends on the same lane of its operands alone, and cannot trap.
bool isHarmlessLaneWise(const llvm::Instruction &I);

} // namespace payoff

#endif
