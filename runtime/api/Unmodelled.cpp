//===- Unmodelled.cpp - Reports a call that taint does not follow ---------===//

#include "runtime/api/Calls.h"

using namespace gputaint::api;

namespace {

Status notSupported() { return GPU(ErrorNotSupported); }

} // namespace

/// Returns the function that Unmodelled.h is to jump to.
extern "C" __attribute__((used)) void *
gputaintUnmodelledTarget(const char *Name, bool Bypasses) {
  gputaint::Tracker &Tracker = gputaint::Tracker::get();
  Bypasses ? Tracker.bypassed(Name) : Tracker.unmodelled(Name);
  void *Real = findReal(Name);
  return Real ? Real : reinterpret_cast<void *>(&notSupported);
}
