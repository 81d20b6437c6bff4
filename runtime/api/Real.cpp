//===- Real.cpp - The program's own last error ----------------------------===//

#include "runtime/api/Real.h"

#include "common/Text.h"

#include <mutex>
#include <utility>

namespace gputaint::api {
namespace {

/// An error of the program's that the vendor's library does not know. Up to
/// ROCm 6, any successful call overwrites the last error, the runtime's too.
thread_local Status Remembered = Success;

} // namespace

Status programCalled(Status Error) {
  static std::once_flag Once;
  if (meansNoDevice(Error))
    std::call_once(Once, [] {
      say(concat("error: there is no usable ", VendorName,
                 " driver or GPU, so no kernel runs and nothing is checked; "
                 "build with --emulate to run without one"));
    });
  if (Error != Success && Error != GPU(ErrorNotReady))
    Remembered = Success;
  return Error;
}

bool isCapturing(Queue In) {
  if (In == legacyStream())
    return false;
  KeepLastError Hidden;
  GPU(StreamCaptureStatus) Capture = GPU(StreamCaptureStatusNone);
  return REAL(StreamIsCapturing)(In, &Capture) == Success &&
         Capture != GPU(StreamCaptureStatusNone);
}

KeepLastError::KeepLastError() : Before(REAL(PeekAtLastError)()) {}

KeepLastError::~KeepLastError() {
  if (REAL(PeekAtLastError)() == Before)
    return;
  (void)REAL(GetLastError)();
  if (Before != Success)
    Remembered = Before;
}

void setLastError(Status Error) {
  (void)REAL(GetLastError)();
  Remembered = Error;
}

} // namespace gputaint::api

using namespace gputaint::api;

Status GPU(PeekAtLastError)() {
  Status Error = REAL(PeekAtLastError)();
  return Error != Success ? Error : Remembered;
}

Status GPU(GetLastError)() {
  Status Error = REAL(GetLastError)(),
         Earlier = std::exchange(Remembered, Success);
  return Error != Success ? Error : Earlier;
}
