//===- Blocking.h - Copies that deliver zeros for secrets -------*- C++ -*-===//
//
// With `on_leak=block` or `abort`, a copy that would leak is never passed to
// the vendor. The runtime makes the copy itself, with zeros in place of the
// bytes that would leak, and the program sees the call succeed.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_BLOCKING_H
#define GPUTAINT_RUNTIME_HOST_BLOCKING_H

#include "runtime/host/Transfers.h"

namespace gputaint::blocking {

/// Makes the copy \p T, with any leak withheld, if it could leak. Returns true
/// if it has done so, and the caller must then skip the vendor's function.
bool deliver(Session &S, const Transfer &T);

} // namespace gputaint::blocking

#endif
