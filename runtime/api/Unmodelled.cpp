//===- Unmodelled.cpp - Reports a call that taint does not follow ---------===//
//
// A row of VendorCalls.def names one of the two handlers here if the runtime
// does not model that function. The call goes ahead, and is reported as
// untracked, so that the run does not look clean.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/api/Call.h"

namespace gputaint::api {

void reportUnmodelled(const char *What) {
  if (!Runtime::get().Mode.tracks())
    return;
  Session S(Session::WithStack);
  S->Findings.reportUnmodelled(S, What);
}

namespace {

/// Handles a call that may move secrets now. It is reported if the process has
/// had a secret.
Status unmodelled(const Call &C) {
  reportUnmodelled(C.Name);
  return C();
}

/// Handles a call that lets the program move data unseen from now on. It is
/// reported even if the first secret comes later.
Status bypass(const Call &C) {
  {
    Session S(Session::WithStack);
    S->Findings.reportBypass(S, concat("taint does not follow ", C.Name));
  }
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_UNMODELLED
#include "common/VendorCalls.def"

} // namespace gputaint::api
