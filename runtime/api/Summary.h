//===- Summary.h - Describes a closed library's call ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_SUMMARY_H
#define GPUTAINT_RUNTIME_API_SUMMARY_H

#include "runtime/api/Calls.h"

namespace gputaint::api {

/// Passes flows to the tracker, and reports the call if one cannot be followed.
class Summary {
public:
  Summary(const char *Call, Queue In) : Call(Call), In(In) {}

  void clean(const gputaint_view &To) const {
    check(Tracker::get().flow(To, nullptr, In));
  }
  void add(const gputaint_view &To, const gputaint_view &From) const {
    check(Tracker::get().flow(To, &From, In));
  }
  void giveUp() const { Tracker::get().unmodelled(Call); }

private:
  void check(int Error) const {
    if (Error != GPUTAINT_OK)
      giveUp();
  }

  const char *Call;
  Queue In;
};

} // namespace gputaint::api

/// Defines \p Symbol, which runs \p Body if the real one has returned 0. There
// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
/// `S` is a Summary for \p Stream.
#define SUMMARIZE(Symbol, Params, Args, Stream, Body)                          \
  extern "C" __attribute__((                                                   \
      visibility("default"))) gputaint::api::Status Symbol Params {            \
    using namespace gputaint::api;                                             \
    Status Error = REAL_SYMBOL(Symbol, Status Params) Args;                    \
    if (Error == Success) {                                                    \
      const Summary S(#Symbol, Stream);                                        \
      Body;                                                                    \
    }                                                                          \
    return Error;                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif
