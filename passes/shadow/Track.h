//===- Track.h - Adds taint tracking to a device module ---------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_SHADOW_TRACK_H
#define GPUTAINT_PASSES_SHADOW_TRACK_H

#include "passes/analysis/SharedTaint.h"
#include "passes/filter/Filter.h"
#include "passes/link/DeviceLibrary.h"

namespace gputaint {

/// \p M has been through prepareForTracking().
SharedTaint trackModule(llvm::Module &M, const Target &T,
                        DeviceLibrary &Library, FilterOptions Options,
                        bool Pack);

} // namespace gputaint

#endif
