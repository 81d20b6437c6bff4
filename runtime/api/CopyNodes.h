//===- CopyNodes.h - What a graph's copy nodes do ---------------*- C++ -*-===//
//
// To follow a graph, the runtime must know what each copy node copies. CUDA can
// be asked. ROCm cannot, for a linear copy: up to release 6.3 it returns a
// structure that was never initialised. So under HIP the runtime keeps a note
// of each copy as it is captured or added, and never asks. The notes can go
// once every supported release of ROCm answers.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_COPYNODES_H
#define GPUTAINT_RUNTIME_API_COPYNODES_H

#include "runtime/api/Copies.h"
#include "runtime/api/GraphNodes.h"

namespace gputaint::api {

/// Returns the transfers that a copy node makes.
Slices copyOf(GraphNode Node);

/// Notes that a call has added the copy \p What to the capture of \p In, if its
/// result \p Error is a success. Returns \p Error.
Status copyCaptured(Status Error, VendorStream In, const Slices &What);

/// The runtime clones and destroys its own graphs through these two functions,
/// which keep the notes in step.
Status cloneGraph(Graph *Out, Graph Original);
Status destroyGraph(Graph G);

} // namespace gputaint::api

#endif
