//===- Summary.h - Describes a closed library's call ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_SUMMARY_H
#define GPUTAINT_RUNTIME_API_SUMMARY_H

#include "runtime/api/Call.h"
#include "runtime/host/Summaries.h"

namespace gputaint::api {

/// Passes flows to the runtime, and reports the call if one cannot be followed.
class Summary {
public:
  Summary(const char *Function, Queue In) : Function(Function), In(In) {}

  void clean(const gputaint_view &To) const { check(flow(To, nullptr, In)); }
  void add(const gputaint_view &To, const gputaint_view &From) const {
    check(flow(To, &From, In));
  }
  void giveUp() const { reportUnmodelled(Function); }

  /// How many summarised functions the thread is in. A library may implement
  /// one with another, and only the outermost is followed.
  static inline thread_local unsigned Depth = 0;

private:
  void check(int Error) const {
    if (Error != GPUTAINT_OK)
      giveUp();
  }

  const char *Function;
  Queue In;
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
    ++Summary::Depth;                                                          \
    Status Error = REAL_SYMBOL(Symbol, Status Params) Args;                    \
    if (--Summary::Depth == 0 && Error == Success) {                           \
      const Summary S(#Symbol, Stream);                                        \
      Body;                                                                    \
    }                                                                          \
    return Error;                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif
