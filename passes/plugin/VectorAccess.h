// One view of the masked and the vector-predicated memory intrinsics.
#ifndef PAYOFF_VECTORACCESS_H
#define PAYOFF_VECTORACCESS_H

#include "llvm/IR/IntrinsicInst.h"

#include <optional>

namespace payoff {

struct VectorAccess {
  enum class Layout : uint8_t {
    /// A gather or scatter: each lane has its own address.
    Scattered,
    /// Lane `i` is element `i` after the address.
    Contiguous,
    /// An expand-load or compress-store: the active lanes take up successive elements.
    Packed,
  };

  static std::optional<VectorAccess> of(llvm::Instruction &I);

  [[nodiscard]] llvm::Type *elementType() const { return DataType->getElementType(); }

  /// The distance in bytes between elements, if an array and a vector lay them out alike.
  [[nodiscard]] std::optional<uint64_t> elementSize() const;

  /// The lanes that may touch memory, as a lane set (VectorLanes.h).
  [[nodiscard]] llvm::APInt possiblyActiveLanes() const;

  /// The lanes that do touch memory.
  [[nodiscard]] llvm::APInt certainlyActiveLanes() const;

  llvm::IntrinsicInst *Call = nullptr;
  Layout Shape = Layout::Contiguous;
  llvm::VectorType *DataType = nullptr;
  llvm::Align Alignment;
  llvm::Use *Address = nullptr;
  llvm::Use *Mask = nullptr;
  /// Null for a load.
  llvm::Use *Stored = nullptr;
  /// Null for a store, and for a vector-predicated load, whose inactive lanes are poison.
  llvm::Use *PassThru = nullptr;
  /// Null unless the access is vector-predicated.
  llvm::Value *Evl = nullptr;
};

} // namespace payoff

#endif
