//===- Addresses.h - Addresses at constant distances ------------*- C++ -*-===//
//
// Accesses that lie at constant distances from each other can share a shadow
// access or a bounds check, and such stores can be merged. To find them, each
// address is split into a variable part and a constant one.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_ADDRESSES_H
#define GPUTAINT_PASSES_ANALYSIS_ADDRESSES_H

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"

namespace gputaint {

/// An address as a sum: a pointer, some scaled indices, and a constant.
struct SplitAddress {
  struct Term {
    llvm::Value *Index;
    /// Whether an index that is narrower than an address is zero-extended,
    /// instead of sign-extended.
    bool IsUnsigned;
    int64_t Scale;
    auto operator<=>(const Term &) const = default;
  };
  /// Two addresses with the same key differ only in their Offset.
  using Key = std::pair<const llvm::Value *, llvm::SmallVector<Term, 2>>;

  SplitAddress(llvm::Value *Pointer, const llvm::DataLayout &DL);
  Key key() const;

  llvm::Value *Base;
  llvm::SmallVector<Term, 2> Terms;
  /// The constant part, in bytes. It has at most 48 bits, so the sum or the
  /// difference of two offsets cannot overflow.
  int64_t Offset = 0;
};

} // namespace gputaint

#endif
