//===- ContextCalls.cpp - Calls on devices and their contexts -------------===//
//
// The handlers for the calls that reset or destroy a context, before which its
// memory must be erased, and for those that change peer access, which the
// runtime keeps on for the taint map.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"
#include "runtime/api/EarlyAllocations.h"

namespace gputaint::api {

namespace {

/// Handles a call that only initialises the vendor's library. Making it through
/// \p C registers the exit handler that erases.
Status start(const Call &C) { return C(); }

void leave(int Context) {
  // Asking for the current context records its handle, which the vendor will no
  // longer answer questions about after a reset.
  if (Runtime::get().Mode.isActive())
    currentContext();
  adoptEarlyAllocations();
  Session S(Session::Plain);
  forgetEarlyAllocationsOf(S, Context);
  S->Lifecycle.leave(S, Context);
}

/// Handles cudaDeviceReset, which resets the primary context of the current
/// device, even if another context is current.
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
  // The vendor refuses to destroy a primary context, so nothing is erased for
  // one.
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
