//===- Lockstep.h - Whether threads may wait at the end ---------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H
#define GPUTAINT_PASSES_ANALYSIS_LOCKSTEP_H

#include "passes/analysis/Footprint.h"

namespace gputaint {

/// Whether every wait in \p Kernel is one that all threads of the block reach.
/// No thread then ever waits for one that has left, so those which leave early
/// may wait for the others, and a last barrier cannot pair with another.
bool canLeaveTogether(llvm::Function &Kernel, const Footprint &Reach,
                      const Target &T);

} // namespace gputaint

#endif
