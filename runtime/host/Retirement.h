//===- Retirement.h - Ends the life of one secret ---------------*- C++ -*-===//
//
// The next secret will get this one's label, so no byte may keep it. Device
// bytes that hold the secret are residue, and are erased if the mode erases and
// if they surely hold it. All others that may hold it, also on the host, get
// abi::EveryLabel: they stay secret, and are foreign to every place.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RETIREMENT_H
#define GPUTAINT_RUNTIME_HOST_RETIREMENT_H

#include "runtime/host/Session.h"

namespace gputaint {

/// Does what gputaint_retire() says, and returns one of that header's codes.
int retire(Session &S, const std::string &Name);

} // namespace gputaint

#endif
