//===- Staging.h - Copies that the runtime does not follow ------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_STAGING_H
#define GPUTAINT_RUNTIME_HOST_STAGING_H

namespace gputaint::staging {

/// Whether a library has called __gputaint_begin_staging(). The program's
/// blocking copies and fills must then be complete when they return.
bool isInUse();

} // namespace gputaint::staging

#endif
