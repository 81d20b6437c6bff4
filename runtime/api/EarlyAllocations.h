//===- EarlyAllocations.h - Memory from before the first module -*- C++ -*-===//
//
// The runtime does nothing until some module asks it to track or erase. A
// program that loads its modules itself often allocates memory before that.
// These functions keep a list of such allocations, so that the runtime can take
// them in when a module arrives. The runtime's lock guards the list.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_EARLYALLOCATIONS_H
#define GPUTAINT_RUNTIME_API_EARLYALLOCATIONS_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// Lists an allocation that was just made in the current context. This and the
/// next function take the lock themselves.
void noteEarlyAllocation(void *Pointer, size_t Size, Allocation::KindTy Kind,
                         bool IsPooled);
/// Takes an allocation that is about to be freed off the list, if it is there.
void forgetEarlyAllocation(const void *Pointer);
/// Takes the allocations of a context that is going away off the list.
void forgetEarlyAllocationsOf(Session &S, int Context);

/// If the runtime has become active, starts to track and erase the listed
/// allocations of every context. A library may activate it while the loader's
/// lock is held, so this waits for the next load of a module, launch,
/// allocation, free or reset. It takes the lock itself.
void adoptEarlyAllocations();

} // namespace gputaint::api

#endif
