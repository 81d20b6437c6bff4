//===- Unmodelled.cpp - Reports a call that taint does not follow ---------===//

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

Status unmodelled(const Call &C) {
  reportUnmodelled(C.Name);
  return C();
}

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
