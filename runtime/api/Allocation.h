//===- Allocation.h - Tells the runtime of allocations ----------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_ALLOCATION_H
#define GPUTAINT_RUNTIME_API_ALLOCATION_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// Records memory that the vendor has just allocated. Returns false if there is
/// no room for its taint, and the caller must then free it.
bool addAllocation(void *Pointer, size_t Size, Allocation::KindTy Kind,
                   bool IsPooled = false,
                   std::optional<Stream> In = std::nullopt);
/// Erases the allocation at \p Pointer if it is of one of \p Kinds, and then
/// makes the call \p C, which frees it.
Status releaseAllocation(const Call &C, const void *Pointer,
                         std::initializer_list<Allocation::KindTy> Kinds);

} // namespace gputaint::api

#endif
