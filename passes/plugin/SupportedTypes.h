// The types that the transforms may hand to a back end.
//
// These are lists of what is known to work. The IR allows much more, and a target's own hooks
// cannot be relied on: AArch64 calls a masked `<1 x bfloat>` store legal, then crashes on it.
#ifndef PAYOFF_SUPPORTEDTYPES_H
#define PAYOFF_SUPPORTEDTYPES_H

namespace llvm {
class DataLayout;
class Module;
class Type;
} // namespace llvm

namespace payoff {

/// Whether a loop may carry a value of this type in phis and selects.
bool canCarryInRegister(llvm::Type *Carried, const llvm::DataLayout &Layout);

/// Whether a new masked load or store may have lanes of type `Element`, in this address space.
bool canMaskAccess(llvm::Type *Element, unsigned AddressSpace, const llvm::DataLayout &Layout);

/// The lanes to give a masked access of one `Element`: 1, unless the back end crashes on that.
unsigned fewestMaskedLanes(llvm::Type *Element, const llvm::Module &M);

} // namespace payoff

#endif
