//===- Summary.h - Describes a closed library's call ------------*- C++ -*-===//
//
// The kernels of a closed library, such as cuBLAS, are not instrumented. So the
// runtime interposes on the library's function, and after the real call says
// how taint has moved. That description is a summary. It is made of flows, as
// in gputaint_flow(): "clean this view" and "add the taint of that view to this
// one". runtime/cuda/Cublas.cpp is an example.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_SUMMARY_H
#define GPUTAINT_RUNTIME_API_SUMMARY_H

#include "runtime/api/Call.h"
#include "runtime/host/Summaries.h"

namespace gputaint::api {

/// Takes the flows of one call to a library, and queues them in the call's
/// stream. If one cannot be followed, the call is reported as untracked.
class Summary {
public:
  Summary(const char *Function, VendorStream In)
      : Of{Function, Runtime::get().Stacks.capture()}, In(In) {}

  /// Calls \p Real, and then \p Follow if that has succeeded and the process
  /// tracks taint. A library may implement one summarised function with
  /// another, so only the outermost call is followed.
  template <typename RealFn, typename FollowFn>
  static Status around(RealFn Real, FollowFn Follow) {
    Status Error = callUnfollowed(Real);
    if (Error == Success && isOutermost() && Runtime::get().Mode.tracks())
      Follow();
    return Error;
  }

  /// Calls \p Real, and follows no summarised function that it calls in turn.
  template <typename RealFn> static Status callUnfollowed(RealFn Real) {
    ++Depth;
    Status Error = Real();
    --Depth;
    return Error;
  }
  static bool isOutermost() { return Depth == 0; }

  /// Clears the taint of \p To.
  void clean(const gputaint_view &To, bool IsListed = false) const {
    check(flow(To, nullptr, In, Of, {IsListed, false}));
  }
  /// Adds to each line of \p To all the taint of the same line of \p From.
  void add(const gputaint_view &To, const gputaint_view &From,
           ListedSides Listed = {}) const {
    check(flow(To, &From, In, Of, Listed));
  }
  /// Reports the call as untracked.
  void giveUp() const { reportUnmodelled(Of.Function); }

private:
  void check(int Error) const {
    if (Error != GPUTAINT_OK)
      giveUp();
  }

  /// How many summarised functions the thread is in.
  static inline thread_local unsigned Depth = 0;

  SummarizedCall Of;
  VendorStream In;
};

} // namespace gputaint::api

#endif
