//===- Blocking.h - Copies that deliver zeros for secrets -------*- C++ -*-===//
//
// With `on_leak=block` or `abort`, a copy that would leak is not passed to the
// vendor. It is done here, and the program sees it succeed.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_BLOCKING_H
#define GPUTAINT_RUNTIME_HOST_BLOCKING_H

#include "runtime/host/Transfers.h"

namespace gputaint::blocking {

/// Returns true if \p T would leak, and so has been done here in its place.
bool deliver(Session &S, const Transfer &T);

} // namespace gputaint::blocking

#endif
