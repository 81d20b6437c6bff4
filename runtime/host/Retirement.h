//===- Retirement.h - Ends the life of one secret ---------------*- C++ -*-===//
//
// gputaint_retire() frees a secret's label for the next secret, so no byte may
// keep that label. The runtime sweeps all memory for it.
//
// Device bytes that still hold the secret are reported as residue. They are
// erased if the mode erases and they surely hold it. Every other byte that may
// hold it, on the device or on the host, gets abi::EveryLabel. It stays secret,
// and is foreign to all memory that is reserved for particular secrets.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RETIREMENT_H
#define GPUTAINT_RUNTIME_HOST_RETIREMENT_H

#include "runtime/host/Session.h"

namespace gputaint {

/// Implements gputaint_retire(), and returns one of the codes of gputaint.h.
int retire(Session &S, const std::string &Name);

} // namespace gputaint

#endif
