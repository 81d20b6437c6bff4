//===- Lockstep.h - Whether threads may wait at the end ---------*- C++ -*-===//
//
// A thread that exits no longer counts at a barrier. If an epilogue keeps it
// waiting instead, the threads that the program's own barrier holds could wait
// for it for ever. This analysis says when that cannot happen.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H
#define GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H

#include "passes/analysis/Footprint.h"

namespace gputaint {

/// Whether all threads of a block reach every barrier and every warp-wide wait
/// in \p Kernel. If so, no thread ever waits for one that has left. Threads
/// that finish early may then wait for the others, and a barrier that is added
/// at the end cannot pair with one of the program's.
bool canLeaveTogether(llvm::Function &Kernel, const Footprint &KernelFootprint,
                      const Target &T);

} // namespace gputaint

#endif
