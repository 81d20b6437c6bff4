//===- Call.cpp - Errors, and the start and end of the library ------------===//

#include "emulator/api/Call.h"
#include "emulator/api/Captures.h"

#include <cstdlib>
#include <pthread.h>

namespace gputaint::emu {

namespace {

thread_local Status LastError = Success;
/// The error that every call returns once the process is exiting, or in a
/// forked child. Until then it is Success.
std::atomic<Status> Unusable = Success;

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
    ERROR_TEXT(GPU(ErrorInitializationError), "initialization error"),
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
    ERROR_TEXT(GPU_ERROR_BAD_BINARY, "device kernel image is invalid"),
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
    ERROR_TEXT(GPU_ERROR_NO_BINARY,
               "no kernel image is available for the device"),
    ERROR_TEXT(GPU(ErrorIllegalState), "not allowed in the present state"),
    ERROR_TEXT(GPU(ErrorContextIsDestroyed), "the context is destroyed"),
    ERROR_TEXT(GPU(ErrorStreamCaptureUnsupported),
               "not permitted during a capture"),
    ERROR_TEXT(GPU(ErrorStreamCaptureInvalidated),
               "an earlier error invalidated the capture"),
    ERROR_TEXT(GPU(ErrorStreamCaptureMerge), "two captures would be merged"),
    ERROR_TEXT(GPU(ErrorStreamCaptureUnmatched),
               "the capture began in another stream"),
    ERROR_TEXT(GPU(ErrorStreamCaptureUnjoined),
               "a forked stream has not joined the capture"),
    ERROR_TEXT(GPU(ErrorStreamCaptureIsolation),
               "a capture would depend on uncaptured work"),
    ERROR_TEXT(GPU(ErrorStreamCaptureImplicit),
               "the legacy stream would depend on a capture"),
    ERROR_TEXT(GPU(ErrorCapturedEvent), "the event was recorded in a capture"),
    ERROR_TEXT(GPU(ErrorStreamCaptureWrongThread),
               "the capture began in another thread"),
};
#undef ERROR_TEXT
#undef QUOTE

ErrorText describe(Status Code) {
  for (const ErrorText &Text : ErrorTexts)
    if (Text.Code == Code)
      return Text;
  return {Code, "unrecognized error code", "unrecognized error code"};
}

/// Arranges for the library to become unusable as the vendor's does. That one
/// tears itself down in an exit handler which its first call registers, and its
/// state does not survive a fork.
bool start() {
  std::atexit([] {
    // A forked child is unusable already, and must not take the streams' lock:
    // a thread that no longer exists may hold it.
    if (Unusable.exchange(GPU_ERROR_UNLOADING) == Success)
      Device::get().Streams.stopBackground();
  });
  pthread_atfork(nullptr, nullptr,
                 [] { Unusable.store(GPU(ErrorInitializationError)); });
  return true;
}

Status lastingError() {
  return CurrentContext ? stickyError(*CurrentContext) : Unusable.load();
}

std::optional<StreamSet::Stream> findStream(Device &D, GPU(Stream_t) Handle) {
  if (Handle == GPU(StreamPerThread) || (!Handle && NullStreamIsPerThread))
    return D.Streams.perThreadStream(*CurrentContext);
  if (!Handle || Handle == legacyHandle())
    return D.Streams.legacyStream(*CurrentContext);
  return D.Streams.findStream(addressOf(Handle));
}

} // namespace

Status initialize() {
  [[maybe_unused]] static const bool Started = start();
  return Unusable;
}

bool isUsable() { return Unusable == Success; }

Status recordError(Status Error) {
  if ((Error != Success || SuccessClearsLastError) &&
      Error != GPU(ErrorNotReady))
    LastError = Error;
  return Error;
}

Status stickyError(const Context &C) {
  if (!isUsable())
    return Unusable;
  // The error for each Fault::KindTy, in that order.
  static constexpr Status Codes[] = {
      GPU(ErrorIllegalAddress), GPU(ErrorLaunchFailure), GPU(ErrorAssert),
      GPU_ERROR_TIMEOUT, GPU_ERROR_STACK_OVERFLOW};
  std::optional<Fault::KindTy> Kind = C.Faulted;
  return Kind ? Codes[*Kind] : Success;
}

Status waitFor(Device &D, const StreamSet::Ticket &Op, const Context &C) {
  D.Streams.wait(Op);
  return stickyError(C);
}

Status callWithoutContext(llvm::function_ref<Status(Device &)> Body) {
  Device &D = Device::get();
  Status Error = initialize();
  return recordError(Error ? Error : Body(D));
}

Status onDevice(int64_t Ordinal, llvm::function_ref<Status(Device &)> Body) {
  return callWithoutContext([&](Device &D) {
    return uint64_t(Ordinal) < D.Settings.Devices ? Body(D)
                                                  : GPU(ErrorInvalidDevice);
  });
}

Status succeed() {
  return call([](Device &) { return Success; });
}

Status call(llvm::function_ref<Status(Device &)> Body) {
  return callWithoutContext([&](Device &D) {
    if (!CurrentContext)
      CurrentContext = &D.primaryContext(0);
    if (CurrentContext->IsPrimary)
      CurrentContext->useInRuntime();
    if (!CurrentContext->IsActive)
      return GPU(ErrorContextIsDestroyed);
    Status Error = stickyError(*CurrentContext);
    return Error ? Error : Body(D);
  });
}

Status withStream(GPU(Stream_t) Stream, StreamBody Body) {
  return call([&](Device &D) {
    std::optional<StreamSet::Stream> Found = findStream(D, Stream);
    return Found ? Body(D, *Found) : GPU(ErrorInvalidResourceHandle);
  });
}

Status call(GPU(Stream_t) Stream, StreamBody Body) {
  return withStream(Stream, [&](Device &D, const StreamSet::Stream &In) {
    Status Error = checkSubmission(In);
    return Error ? Error : Body(D, In);
  });
}

} // namespace gputaint::emu

using namespace gputaint::emu;

EMULATOR_EXPORT Status GPU(PeekAtLastError)() {
  return LastError != Success ? LastError : lastingError();
}

EMULATOR_EXPORT Status GPU(GetLastError)() {
  Status Error = std::exchange(LastError, Success);
  return Error != Success ? Error : lastingError();
}

EMULATOR_EXPORT const char *GPU(GetErrorName)(Status Error) {
  return describe(Error).Name;
}

EMULATOR_EXPORT const char *GPU(GetErrorString)(Status Error) {
  return describe(Error).Description;
}

EMULATOR_EXPORT Status GPU(DeviceReset)() {
  return callWithoutContext([](Device &D) {
    Context &Primary = D.primaryContext(currentDevice());
    dropCaptures(Primary);
    D.reset(Primary, PoolsOutliveContexts);
    LastError = Success;
    return Success;
  });
}
