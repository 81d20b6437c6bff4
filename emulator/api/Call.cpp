//===- Call.cpp - Errors, and the context's life --------------------------===//

#include "emulator/api/Call.h"

#include <cstdlib>

namespace gputaint::emu {

namespace {

thread_local Status LastError = Success;
std::atomic<bool> Unloading;

struct ErrorText {
  Status Code;
  const char *Name, *Description;
};

#define QUOTE(Name) #Name
#define ERROR_TEXT(Code, Description) {Code, QUOTE(Code), Description}
constexpr ErrorText ErrorTexts[] = {
    ERROR_TEXT(GPU(Success), "no error"),
    ERROR_TEXT(GPU(ErrorInvalidValue), "invalid argument"),
    ERROR_TEXT(GPU(ErrorMemoryAllocation), "out of memory"),
    ERROR_TEXT(GPU_ERROR_UNLOADING, "driver shutting down"),
    ERROR_TEXT(GPU(ErrorInvalidConfiguration),
               "invalid configuration argument"),
    ERROR_TEXT(GPU(ErrorInvalidPitchValue), "invalid pitch argument"),
    ERROR_TEXT(GPU(ErrorInvalidSymbol), "invalid device symbol"),
    ERROR_TEXT(GPU(ErrorInvalidMemcpyDirection), "invalid copy direction"),
    ERROR_TEXT(GPU(ErrorMissingConfiguration),
               "launch without a configuration"),
    ERROR_TEXT(GPU(ErrorInvalidDeviceFunction), "invalid device function"),
    ERROR_TEXT(GPU(ErrorInvalidDevice), "invalid device ordinal"),
    ERROR_TEXT(GPU_ERROR_BAD_IMAGE, "device kernel image is invalid"),
    ERROR_TEXT(GPU(ErrorInvalidResourceHandle), "invalid resource handle"),
    ERROR_TEXT(GPU(ErrorNotReady), "device not ready"),
    ERROR_TEXT(GPU(ErrorIllegalAddress), "illegal memory access"),
    ERROR_TEXT(GPU_ERROR_TIMEOUT, "the launch could not finish"),
    ERROR_TEXT(GPU(ErrorPeerAccessAlreadyEnabled),
               "peer access is already enabled"),
    ERROR_TEXT(GPU(ErrorPeerAccessNotEnabled), "peer access is not enabled"),
    ERROR_TEXT(GPU(ErrorAssert), "device-side assert triggered"),
    ERROR_TEXT(GPU(ErrorHostMemoryAlreadyRegistered),
               "range is already mapped"),
    ERROR_TEXT(GPU(ErrorHostMemoryNotRegistered), "range is not registered"),
    ERROR_TEXT(GPU_ERROR_STACK_OVERFLOW, "stack overflow"),
    ERROR_TEXT(GPU(ErrorLaunchFailure), "unspecified launch failure"),
    ERROR_TEXT(GPU(ErrorNotSupported), "operation not supported"),
};
#undef ERROR_TEXT
#undef QUOTE

ErrorText describe(Status Code) {
  for (const ErrorText &Text : ErrorTexts)
    if (Text.Code == Code)
      return Text;
  return {Code, "unrecognized error code", "unrecognized error code"};
}

/// The vendor's library tears itself down in a handler that its first call
/// registers.
void unloadAtExit() {
  [[maybe_unused]] static const int Registered = std::atexit([] {
    Unloading = true;
    Device::get().Work.stopBackground();
  });
}

} // namespace

Status record(Status Error) {
  if ((Error != Success || SuccessClearsLastError) &&
      Error != GPU(ErrorNotReady))
    LastError = Error;
  return Error;
}

Status stickyError(Device &D) {
  if (Unloading)
    return GPU_ERROR_UNLOADING;
  // Indexed by Fault::KindTy.
  static constexpr Status Codes[] = {
      GPU(ErrorIllegalAddress), GPU(ErrorLaunchFailure), GPU(ErrorAssert),
      GPU_ERROR_TIMEOUT, GPU_ERROR_STACK_OVERFLOW};
  std::optional<Fault::KindTy> Kind = D.fault();
  return Kind ? Codes[*Kind] : Success;
}

Status onDevice(int64_t Ordinal, llvm::function_ref<Status(Device &)> Body) {
  return uint64_t(Ordinal) < Device::get().Settings.Devices
             ? call(Body)
             : record(GPU(ErrorInvalidDevice));
}

Status accept() {
  return call([](Device &) { return Success; });
}

Status call(llvm::function_ref<Status(Device &)> Body) {
  Device &D = Device::get();
  unloadAtExit();
  Status Error = stickyError(D);
  return record(Error != Success ? Error : Body(D));
}

Status call(GPU(Stream_t) Stream,
            llvm::function_ref<Status(Device &, Queue::StreamId)> Body) {
  return call([&](Device &D) {
    Queue::StreamId Id = addressOf(Stream);
    if (Stream == legacyHandle()) {
      Id = Queue::LegacyStream;
    } else if (Stream == GPU(StreamPerThread)) {
      thread_local const Queue::StreamId Own = D.Work.createStream(true);
      Id = Own;
    }
    return D.Work.hasStream(Id) ? Body(D, Id) : GPU(ErrorInvalidResourceHandle);
  });
}

} // namespace gputaint::emu

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(PeekAtLastError)() {
  return LastError != Success ? LastError : stickyError(Device::get());
}

EMULATOR_EXPORT Status GPU(GetLastError)() {
  Status Error = std::exchange(LastError, Success);
  return Error != Success ? Error : stickyError(Device::get());
}

EMULATOR_EXPORT const char *GPU(GetErrorName)(Status Error) {
  return describe(Error).Name;
}

EMULATOR_EXPORT const char *GPU(GetErrorString)(Status Error) {
  return describe(Error).Description;
}

EMULATOR_EXPORT Status GPU(DeviceReset)() {
  if (Unloading)
    return record(GPU_ERROR_UNLOADING);
  Device::get().reset();
  LastError = Success;
  return Success;
}
