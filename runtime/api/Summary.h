//===- Summary.h - Describes a closed library's call ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_SUMMARY_H
#define GPUTAINT_RUNTIME_API_SUMMARY_H

#include "runtime/api/Call.h"
#include "runtime/host/Summaries.h"

namespace gputaint::api {

/// Passes flows to the runtime, and reports the call if one cannot be followed.
class Summary {
public:
  Summary(const char *Function, VendorStream In)
      : Of{Function, Runtime::get().Stacks.capture()}, In(In) {}

  /// Calls \p Real, and then \p Follow if that has returned 0. A library may
  /// implement one summarised function with another, and only the outermost is
  /// followed.
  template <typename RealFn, typename FollowFn>
  static Status around(RealFn Real, FollowFn Follow) {
    Status Error = callUnfollowed(Real);
    if (Error == Success && isOutermost() && Runtime::get().Mode.tracks())
      Follow();
    return Error;
  }

  template <typename RealFn> static Status callUnfollowed(RealFn Real) {
    ++Depth;
    Status Error = Real();
    --Depth;
    return Error;
  }
  static bool isOutermost() { return Depth == 0; }

  void clean(const gputaint_view &To, bool IsListed = false) const {
    check(flow(To, nullptr, In, Of, {IsListed, false}));
  }
  void add(const gputaint_view &To, const gputaint_view &From,
           ListedSides Listed = {}) const {
    check(flow(To, &From, In, Of, Listed));
  }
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

#define UNPACK(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
/// Defines \p Symbol, which runs \p Body if the real one has returned 0. There
/// `S` is a Summary for \p Stream.
#define SUMMARIZE(Symbol, Params, Args, Stream, Body)                          \
  extern "C" __attribute__((                                                   \
      visibility("default"))) gputaint::api::Status Symbol Params {            \
    using namespace gputaint::api;                                             \
    return Summary::around(                                                    \
        [&] { return REAL_SYMBOL(Symbol, Status Params) Args; },               \
        [&] {                                                                  \
          const Summary S(#Symbol, Stream);                                    \
          Body;                                                                \
        });                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif
