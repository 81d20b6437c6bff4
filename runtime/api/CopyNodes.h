//===- CopyNodes.h - What a graph's copy nodes do ---------------*- C++ -*-===//
//
// CUDA says what a copy node does. ROCm does not for a linear copy: up to
// release 6.3 it returns a structure that was never initialised. So under HIP
// the runtime notes each copy as it is captured or added, and never asks.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_COPYNODES_H
#define GPUTAINT_RUNTIME_API_COPYNODES_H

#include "runtime/api/Copies.h"
#include "runtime/api/GraphNodes.h"

namespace gputaint::api {

Slices copyOf(GraphNode Node);

/// Takes the outcome of a call that has added a copy to the capture of \p In.
Status copyCaptured(Status Error, VendorStream In, const Slices &What);

/// These two keep the notes in step with the vendor's graphs.
Status cloneGraph(Graph *Out, Graph Original);
Status destroyGraph(Graph G);

} // namespace gputaint::api

#endif
