//===- Addresses.h - Addresses at constant distances ------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_ADDRESSES_H
#define GPUTAINT_PASSES_ANALYSIS_ADDRESSES_H

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"

namespace gputaint {

/// An address as a sum: a pointer, some scaled indices, and a constant.
struct SplitAddress {
  struct Term {
    llvm::Value *Index;
    /// Says how an index that is narrower than an address is extended.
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
  /// It is small enough that no sum or difference of two of them overflows.
  int64_t Offset = 0;
};

} // namespace gputaint

#endif
