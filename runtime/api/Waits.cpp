//===- Waits.cpp - The program's waits, and the runtime's own -------------===//
//
// When the program waits for the device, or polls it, the handlers here read
// the findings that kernels have made meanwhile.
//
// The runtime also has to wait for a context itself, before it erases memory.
// Neither vendor allows DeviceSynchronize while any stream is being captured,
// and the attempt spoils the capture. A free also waits for the device, and is
// allowed beside a capture. So once the program has begun a capture, the
// runtime waits by freeing a byte that it has allocated for the purpose. This
// is needed for as long as the vendors offer no wait that is safe beside a
// capture.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Waits.h"

#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"

#include <thread>

namespace gputaint::api {

namespace {

std::atomic<bool> HasCaptured;
/// How many of the runtime's calls of DeviceSynchronize are in progress.
std::atomic<unsigned> DeviceWaits;

VendorApi::WaitResult outcomeOf(Status Error) {
  if (Error == GPU(ErrorStreamCaptureUnsupported))
    return VendorApi::WaitResult::Refused;
  return Error == Success ? VendorApi::WaitResult::Done
                          : VendorApi::WaitResult::Failed;
}

/// Handles the start of a capture. Another thread's DeviceSynchronize for the
/// runtime could still spoil the first one, so this waits for such calls. It
/// gives up after a second, by when they are assumed to have passed the
/// vendor's check for captures.
Status beginCapture(const Call &C) {
  using namespace std::chrono_literals;
  static std::atomic<bool> IsSafe;
  HasCaptured = true;
  for (auto Waited = 0ms; !IsSafe && DeviceWaits != 0 && Waited < 1s;
       Waited += 1ms)
    std::this_thread::sleep_for(1ms);
  IsSafe = true;
  return C();
}

/// Whether a wait may be followed by new events or receipts. A program that
/// only erases has none.
bool mayBringNews() {
  const Runtime &State = Runtime::get();
  return State.Mode.tracks() && !State.Mode.HasFinished;
}

/// Reads what the device has reported. A program may poll in a tight loop, so
/// while its work is not ready, this looks only if a doorbell has rung.
void collectAfter(Session &S, Status Error) {
  if (Error != GPU(ErrorNotReady) || (S->Map && S->Map->hasNewEvents()))
    ContextTable::collect(S);
}

/// Handles a call that waits for the stream \p Which, or without one for the
/// context, or that asks whether that work has finished.
Status waitFor(const Call &C, std::optional<Stream> Which) {
  if (!mayBringNews())
    return C();
  ContextTable::Moment Start{};
  {
    Session S(Session::Plain);
    Start = ContextTable::now(S);
  }
  Status Error = C();
  int Context = Error == Success ? currentContext() : -1;
  Session S(Session::Plain);
  if (Context >= 0)
    S->Contexts.onWaitFinished(S, Start, Context, Which);
  else
    collectAfter(S, Error);
  return Error;
}

Status waitForDevice(const Call &C) { return waitFor(C, std::nullopt); }
Status waitForStream(const Call &C, VendorStream In) {
  return waitFor(C, C.stream(In));
}

/// Handles a wait, such as for an event, after which the runtime cannot tell
/// which work has finished. It reads the findings, and keeps all work pending.
Status waitForOtherWork(const Call &C) {
  Status Error = C();
  if (!mayBringNews())
    return Error;
  Session S(Session::Plain);
  collectAfter(S, Error);
  return Error;
}

} // namespace

VendorApi::WaitResult synchronizeContext(int Context, bool AsFree) {
  ++DeviceWaits;
  if (!HasCaptured) {
    HiddenCallScope Hidden(Context);
    Status Error = REAL(DeviceSynchronize)();
    --DeviceWaits;
    // This never returns Refused. A capture by a closed library, which the
    // runtime has not seen, must not stop the memory from being released.
    return Error == Success ? VendorApi::WaitResult::Done
                            : VendorApi::WaitResult::Failed;
  }
  --DeviceWaits;

  uint64_t Spare = vendorApi().allocate(1, Context);
  KeepLastError Hidden;
  const ContextSwitch Switch(Context);
  std::optional<HiddenCallScope> Relaxed;
  if (!AsFree)
    Relaxed.emplace(HiddenCallScope::Current);
  // If not even one byte can be allocated, wait anyway, at the risk of spoiling
  // a capture.
  VendorApi::WaitResult Outcome =
      outcomeOf(Spare ? REAL(Free)(reinterpret_cast<void *>(Spare))
                      : REAL(DeviceSynchronize)());
  if (Spare && Outcome == VendorApi::WaitResult::Refused)
    Contexts::get().discard(Context, Spare);
  return Outcome;
}

#define VENDOR_CALLS_OF_WAITS
#include "common/VendorCalls.def"

} // namespace gputaint::api
