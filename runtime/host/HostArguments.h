//===- HostArguments.h - Secrets that come from the host --------*- C++ -*-===//
//
// Two kinds of input reach a kernel without being on the taint map: its
// arguments, and ordinary host memory, which kernels can read on some systems.
// The device takes both for clean. So before each launch, the host checks
// whether either holds a secret.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_HOSTARGUMENTS_H
#define GPUTAINT_RUNTIME_HOST_HOSTARGUMENTS_H

#include "runtime/host/Naming.h"

namespace gputaint {

/// What the calling thread's instrumented host code has said about the launch
/// that it is about to make.
struct NextLaunch {
  static NextLaunch &get();
  void clear() {
    Count = 0;
    ArgumentsAreCopies = false;
  }

  /// The first Count entries are the memory from which the arguments were read.
  std::array<ByteRange, 128> Originals;
  size_t Count;
  /// Whether a launch stub has copied the arguments to its own stack frame.
  /// Marks on that frame are ignored, since they can only be left over from a
  /// function that has returned.
  bool ArgumentsAreCopies;
};

/// Returns the secrets that the launch gets by value. The result converts to
/// false if there are none.
Secret secretsInArguments(Session &S, const KernelSummary &K,
                          const KernelLaunch &Launch);
/// Returns the secrets that the launch may read from ordinary host memory.
Secret secretsReadInPlace(Session &S, const Footprint &Launch);

} // namespace gputaint

#endif
