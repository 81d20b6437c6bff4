//===- ListedFlows.h - Flows through arrays of pointers ---------*- C++ -*-===//
//
// A batched call of a library finds its matrices through arrays of pointers in
// device memory. The runtime's kernel reads those when the flow runs, so its
// taint is exact. The host cannot read them without waiting. It treats the flow
// as it does a kernel that goes through pointers from memory: as a launch that
// may read and write anywhere.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_LISTEDFLOWS_H
#define GPUTAINT_RUNTIME_HOST_LISTEDFLOWS_H

#include "runtime/host/Transfers.h"

namespace gputaint::listed {

/// These two do what their namesakes in Transfers.h do, for a request that has
/// a listed side. Routes name \p Function as the one that made the store. A
/// graph's node does not know it.
std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                const char *Function = "libraryCall");
bool serve(Session &S, const Update &Step, Stream In, const char *Function);

} // namespace gputaint::listed

#endif
