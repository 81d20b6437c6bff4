//===- Staging.h - Copies that the runtime does not follow ------*- C++ -*-===//
//
// The library for MPI gives MPI a host copy of each device buffer, and carries
// the taint separately with the functions of Ranks.h. It makes those copies
// with these functions, so that they are neither leaks nor tied to one vendor.
// The functions are null in a process without the runtime.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_STAGING_H
#define GPUTAINT_COMMON_ABI_STAGING_H

#include "common/abi/Ranks.h"

namespace gputaint::abi {
enum class StagingDirection : unsigned char { ToHostCopy, FromHostCopy };
} // namespace gputaint::abi

#define GPUTAINT_ENTRY extern "C" __attribute__((weak, visibility("default")))

/// From now on, a blocking copy or fill is complete when it returns, and so is
/// its taint. The vendors let some return early, and __gputaint_stage() could
/// overtake those.
GPUTAINT_ENTRY void __gputaint_begin_staging();

/// Returns whether any range of \p Buffer starts in device or managed memory.
GPUTAINT_ENTRY bool
__gputaint_is_on_device(const gputaint::abi::RankBuffer *Buffer);

/// Copies between each range of \p Buffer and the host memory that lies
/// \p Shift bytes after it. It changes no taint, and does not wait for the
/// program's streams. Returns whether all copies have worked.
GPUTAINT_ENTRY bool __gputaint_stage(const gputaint::abi::RankBuffer *Buffer,
                                     size_t Shift,
                                     gputaint::abi::StagingDirection Direction);

#undef GPUTAINT_ENTRY

#endif
