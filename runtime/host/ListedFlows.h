//===- ListedFlows.h - Flows through arrays of pointers ---------*- C++ -*-===//
//
// A flow is what gputaint_flow() describes: taint that passes from one view of
// memory to another. A view is "listed" if its layers are found through an
// array of pointers in device memory, as the matrices of a batched cuBLAS call
// are.
//
// The service kernel reads those pointers when the flow runs, so the taint is
// exact. The host cannot read them without waiting. For provenance it therefore
// treats the flow like a kernel that follows pointers from memory: as a launch
// that may read or write anywhere.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_LISTEDFLOWS_H
#define GPUTAINT_RUNTIME_HOST_LISTEDFLOWS_H

#include "runtime/host/Transfers.h"

namespace gputaint::listed {

/// Does what transfers::trace() does, for a request that has a listed side.
/// Routes name \p Function as the kernel that made the store. The default is
/// for a graph's node, which does not know the function.
std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                const char *Function = "libraryCall");
/// Does what transfers::serve() does, for a request that has a listed side.
bool serve(Session &S, const Update &Step, Stream In, const char *Function);

} // namespace gputaint::listed

#endif
