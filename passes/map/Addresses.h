//===- Addresses.h - Addresses at constant distances ------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_ADDRESSES_H
#define GPUTAINT_PASSES_MAP_ADDRESSES_H

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"

namespace gputaint {

/// A pointer, and then each index with its extension and its scale.
using AddressBase =
    llvm::SmallVector<std::tuple<const llvm::Value *, unsigned, int64_t>, 4>;

/// Splits an address into what varies and a constant.
std::pair<AddressBase, int64_t> splitAddress(const llvm::Value *Pointer,
                                             const llvm::DataLayout &DL);

} // namespace gputaint

#endif
