//===- ContextCalls.cpp - Calls on devices and their contexts -------------===//

#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"
#include "runtime/api/EarlyAllocations.h"

namespace gputaint::api {

namespace {

Status start(const Call &C) { return C(); }

void leave(int Context) {
  // This is the last moment at which the thread's context can be identified.
  if (Runtime::get().Mode.isActive())
    currentContext();
  Session S(Session::Plain);
  forgetEarlyAllocationsOf(S, Context);
  S->Lifecycle.leave(S, Context);
}

/// This resets the device's primary context, whichever is current.
Status resetDevice(const Call &C) {
  {
    KeepLastError Hidden;
    if (int Ordinal = 0; REAL(GetDevice)(&Ordinal) == Success)
      leave(Ordinal);
  }
  return C();
}

[[maybe_unused]] Status resetPrimaryContext(const Call &C, int Ordinal) {
  leave(Ordinal);
  return C();
}

[[maybe_unused]] Status destroyContext(const Call &C, void *Handle) {
  // The driver refuses to destroy a primary context.
  if (int Context = contextNamed(Handle);
      Context >= 0 && Contexts::get().find(Context).Ordinal != Context) {
    leave(Context);
    forgetContext(Context);
  }
  return C();
}

Status enablePeerAccess(const Call &C, int Peer, unsigned Flags) {
  std::optional Error =
      Flags ? std::nullopt : Contexts::get().setPeerAccess(Peer, true);
  return Error ? *Error : C();
}

Status disablePeerAccess(const Call &C, int Peer) {
  std::optional Error = Contexts::get().setPeerAccess(Peer, false);
  return Error ? *Error : C();
}

} // namespace

#define VENDOR_CALLS_OF_CONTEXTS
#include "common/VendorCalls.def"

} // namespace gputaint::api
