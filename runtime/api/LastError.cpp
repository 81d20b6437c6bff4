//===- LastError.cpp - The program's own last error -----------------------===//
//
// Each thread has a last error, which the program reads with cudaGetLastError.
// The runtime's own calls would change it, and the vendors have no call that
// sets it to a given value.
//
// To restore an error, the runtime therefore provokes a known one, the
// stand-in, by selecting device -1, and remembers which error that stands for.
// The handlers here translate it back. The vendor still keeps or clears the
// stand-in by its own rules: CUDA keeps an error until it is read, and up to
// ROCm 6 any call that succeeds clears it.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"

namespace gputaint::api {

namespace {

constexpr Status StandIn = GPU(ErrorInvalidDevice);

/// The error that StandIn currently stands for, or Success if it stands for
/// itself.
thread_local Status Remembered = Success;

Status meaningOf(Status Error) {
  return Error == StandIn && Remembered != Success ? Remembered : Error;
}

Status peekAtLastError(const Call &C) { return meaningOf(Status(C.raw())); }

Status getLastError(const Call &C) {
  Status Error = meaningOf(Status(C.raw()));
  Remembered = Success;
  return Error;
}

} // namespace

Status setLastError(Status Error) {
  (void)REAL(SetDevice)(-1);
  return Remembered = Error;
}

KeepLastError::KeepLastError() : Before(REAL(PeekAtLastError)()) {}

KeepLastError::~KeepLastError() {
  if (REAL(PeekAtLastError)() == Before)
    return;
  (void)REAL(GetLastError)();
  if (Before != Success)
    (void)setLastError(meaningOf(Before));
}

Status noteProgramResult(Status Error) {
  Runtime &State = Runtime::get();
  State.Lifecycle.vendorHasStarted();
  if (Error == Success || Error == GPU(ErrorNotReady))
    return Error;
  Remembered = Success;
  static std::atomic<bool> HasSaidNoDevice, HasSaidNoCode;
  if (meansNoDevice(Error) && !HasSaidNoDevice.exchange(true))
    say(concat("error: there is no usable ", VendorName,
               " driver or GPU, so no kernel runs and nothing is checked; "
               "build with --emulate to run without one"));
  // This is an error only when tracking. A program that only erases may have a
  // fallback for a card that it has no code for.
  if (Error == NoKernelCodeError && State.Mode.tracks() &&
      !HasSaidNoCode.exchange(true)) {
    std::string Text =
        concat("the program has no code for this card (",
               architectureOfCurrentDevice(),
               "), so its kernels do not run and nothing is checked");
    Session(Session::Plain)->Results.addError(Text);
  }
  return Error;
}

#define VENDOR_CALLS_OF_ERRORS
#include "common/VendorCalls.def"

} // namespace gputaint::api
