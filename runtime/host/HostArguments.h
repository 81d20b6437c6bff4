//===- HostArguments.h - Secrets that come from the host --------*- C++ -*-===//
//
// A kernel's arguments have no place on the taint map, and neither has ordinary
// host memory, which kernels can read on some systems. The device takes both
// for clean, so the host looks for marks on them before each launch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_HOSTARGUMENTS_H
#define GPUTAINT_RUNTIME_HOST_HOSTARGUMENTS_H

#include "runtime/host/Naming.h"

namespace gputaint {

/// What the calling thread has said about the launch that it is about to make.
struct NextLaunch {
  static NextLaunch &get();
  void clear() {
    Count = 0;
    ArgumentsAreCopies = false;
  }

  /// The memory that the program's code has read the arguments from.
  std::array<ByteRange, 128> Originals;
  size_t Count;
  /// Whether a launch stub has copied the arguments to its own frame. A mark
  /// there can only be one that a function which has returned left behind.
  bool ArgumentsAreCopies;
};

/// These return an empty result if no secret takes that way.
Secret secretsInArguments(Session &S, const KernelSummary &K,
                          const KernelLaunch &Launch);
Secret secretsReadInPlace(Session &S, const Footprint &Launch);

} // namespace gputaint

#endif
