//===- Allocation.h - Tells the runtime of allocations ----------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_ALLOCATION_H
#define GPUTAINT_RUNTIME_API_ALLOCATION_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// Returns false if the allocation cannot be tracked, and must be undone.
bool addAllocation(void *Pointer, size_t Size, Allocation::KindTy Kind,
                   bool IsPooled = false,
                   std::optional<Stream> In = std::nullopt);
/// Erases an allocation of one of these kinds, and makes the call that frees
/// it.
Status releaseAllocation(const Call &C, const void *Pointer,
                         std::initializer_list<Allocation::KindTy> Kinds);

} // namespace gputaint::api

#endif
