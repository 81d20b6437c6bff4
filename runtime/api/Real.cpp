//===- Real.cpp - Reaches the functions that this library hides -----------===//

#include "runtime/api/Real.h"

#include "common/Text.h"

#include <cstdlib>
#include <dlfcn.h>
#include <mutex>
#include <utility>

#define GPUTAINT_NAME_OF(Symbol) GPUTAINT_QUOTE(Symbol)

namespace gputaint::api {
namespace {

/// An error of the program's that the vendor's library does not know. Up to
/// ROCm 6, any successful call overwrites the last error, the runtime's too.
thread_local Status Remembered = Success;

/// `--as-needed` drops the vendor's library if this one defines all that is
/// used.
void *vendorLibrary() {
  if (dlsym(RTLD_NEXT, GPUTAINT_NAME_OF(GPU(Malloc))))
    return RTLD_NEXT;
  for (std::string_view Folder : {"", GPUTAINT_BUILD_VENDOR_LIB "/"})
    for (std::string_view Name : VendorLibraries)
      if (void *Library =
              dlopen(concat(Folder, Name).c_str(), RTLD_NOW | RTLD_LOCAL))
        return Library;
  say(concat("error: cannot find ", VendorLibraries[0],
             "; link it after gputaint's runtime"));
  std::_Exit(EXIT_FAILURE);
}

} // namespace

void *findReal(const char *Name) {
  static void *const Library = vendorLibrary();
  void *Found = dlsym(Library, Name);
  return Found ? Found : findElsewhere(Name);
}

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
