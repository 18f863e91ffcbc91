#include "SupportedTypes.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Type.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace payoff {

/// A larger value would only move from its home to the stack, and might overflow that.
static constexpr uint64_t MostCarriedBytes = 64;

bool canCarryInRegister(Type *Carried, const DataLayout &Layout) {
  Type *Scalar = Carried->getScalarType();
  if (Carried->isScalableTy() || !(Scalar->isIntOrPtrTy() || Scalar->isFloatingPointTy()))
    return false;
  // x86 and RISC-V carry a `bfloat` as a `float`, and narrow it with a routine that older runtimes
  // lack. LLVM 19 crashes on a vector of them for RISC-V.
  if (Scalar->isBFloatTy())
    return false;
  return Layout.getTypeStoreSize(Carried).getFixedValue() <= MostCarriedBytes;
}

bool canMaskAccess(Type *Element, unsigned AddressSpace, const DataLayout &Layout) {
  // x86 widens a `__ptr32` address for a plain access, but not for a masked one.
  if (Layout.getPointerSizeInBits(AddressSpace) != Layout.getPointerSizeInBits())
    return false;
  if (Element->isIntegerTy())
    return is_contained({8U, 16U, 32U, 64U}, Element->getIntegerBitWidth());
  return Element->isPointerTy() || Element->isHalfTy() || Element->isFloatTy() ||
         Element->isDoubleTy();
}

unsigned fewestMaskedLanes(Type *Element, const Module &M) {
  // With SVE, LLVM 23 calls a masked `<1 x i64>` or `<1 x double>` legal, and cannot compile it.
  constexpr bool HasFaultyBackEnd = LLVM_VERSION_MAJOR >= 23;
  bool IsWide = Element->isIntegerTy(64) || Element->isDoubleTy();
  return HasFaultyBackEnd && IsWide && Triple(M.getTargetTriple()).isAArch64() ? 2 : 1;
}

} // namespace payoff
