//===- Contexts.cpp - The driver API's contexts ---------------------------===//
//
// Each thread has a stack of contexts. Its top is CurrentContext, which the
// runtime API uses too. These calls leave the runtime API's last error alone.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

using namespace gputaint::emu;

namespace {

constexpr auto InvalidContext = Status(CUDA_ERROR_INVALID_CONTEXT);

/// The thread's stack of contexts, without its top. It is a plain array,
/// because static destructors may use contexts after a thread-local vector
/// would have been destroyed.
thread_local std::array<Context *, 64> Below;
thread_local size_t Depth = 0;

Status push(Context &C) {
  if (Depth == Below.size())
    return cudaErrorMemoryAllocation;
  Below[Depth++] = std::exchange(CurrentContext, &C);
  return Success;
}

Context *pop() {
  return std::exchange(CurrentContext, Depth ? Below[--Depth] : nullptr);
}

void reset(Context &C) {
  dropCaptures(C);
  Device::get().reset(C, PoolsOutliveContexts);
}

Status withContext(const void *Handle,
                   llvm::function_ref<Status(Context &)> Body) {
  if (Status Error = initialize())
    return Error;
  Context *C = Device::get().findContext(Handle);
  if (!C)
    return InvalidContext;
  return C->IsActive || C->IsPrimary ? Body(*C) : cudaErrorContextIsDestroyed;
}

Status withPrimary(int Ordinal, llvm::function_ref<Status(Context &)> Body) {
  if (Status Error = initialize())
    return Error;
  Device &D = Device::get();
  return unsigned(Ordinal) < D.Settings.Devices
             ? Body(D.primaryContext(Ordinal))
             : cudaErrorInvalidDevice;
}

} // namespace

UNTYPED(cuCtxCreate_v4, Context **Out, const void * /*Parameters*/,
        unsigned /*Flags*/, int Ordinal) {
  return withPrimary(Ordinal, [&](Context &) {
    if (!Out)
      return cudaErrorInvalidValue;
    *Out = &Device::get().createContext(Ordinal);
    return push(**Out);
  });
}

// The headers of CUDA 12 choose these forms.
UNTYPED(cuCtxCreate_v2, Context **Out, unsigned Flags, int Ordinal) {
  return EMULATED(cuCtxCreate_v4)(Out, nullptr, Flags, Ordinal);
}
UNTYPED(cuCtxCreate_v3, Context **Out, const void * /*Affinities*/,
        int /*Count*/, unsigned Flags, int Ordinal) {
  return EMULATED(cuCtxCreate_v4)(Out, nullptr, Flags, Ordinal);
}

UNTYPED(cuCtxDestroy_v2, const void *Handle) {
  return withContext(Handle, [](Context &C) {
    if (C.IsPrimary)
      return InvalidContext;
    reset(C);
    if (CurrentContext == &C)
      pop();
    return Success;
  });
}

UNTYPED(cuCtxGetCurrent, Context **Out) {
  Status Error = initialize();
  return Error ? Error : setOutput(Out, CurrentContext);
}

UNTYPED(cuCtxSetCurrent, const void *Handle) {
  if (Handle)
    return withContext(
        Handle, [](Context &C) { return setOutput(&CurrentContext, &C); });
  pop();
  return initialize();
}

UNTYPED(cuCtxPushCurrent_v2, const void *Handle) {
  return withContext(Handle, push);
}

UNTYPED(cuCtxPopCurrent_v2, Context **Out) {
  if (Status Error = initialize())
    return Error;
  Context *Top = pop();
  (void)setOutput(Out, Top);
  return Top ? Success : InvalidContext;
}

UNTYPED(cuCtxGetDevice_v2, int *Out, const void *Handle) {
  return withContext(Handle ? Handle : CurrentContext,
                     [&](Context &C) { return setOutput(Out, C.Ordinal); });
}
UNTYPED(cuCtxGetDevice, int *Out) {
  return EMULATED(cuCtxGetDevice_v2)(Out, nullptr);
}

UNTYPED(cuCtxSynchronize, ) {
  return withContext(CurrentContext,
                     [](Context &) { return cudaDeviceSynchronize(); });
}

UNTYPED(cuStreamGetCtx, cudaStream_t Stream, Context **Out) {
  return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
    return setOutput(Out, In.Owner);
  });
}

UNTYPED(cuDevicePrimaryCtxRetain, Context **Out, int Ordinal) {
  return withPrimary(Ordinal, [&](Context &C) {
    if (!Out)
      return cudaErrorInvalidValue;
    ++C.Retains;
    C.IsActive = true;
    return setOutput(Out, &C);
  });
}

UNTYPED(cuDevicePrimaryCtxRelease_v2, int Ordinal) {
  return withPrimary(Ordinal, [](Context &C) {
    if (C.Retains == 0)
      return InvalidContext;
    if (--C.Retains == 0 && !C.HeldByRuntime)
      reset(C);
    return Success;
  });
}

UNTYPED(cuDevicePrimaryCtxReset_v2, int Ordinal) {
  return withPrimary(Ordinal, [](Context &C) {
    reset(C);
    return Success;
  });
}

UNTYPED(cuDevicePrimaryCtxGetState, int Ordinal, unsigned *Flags,
        int *IsActive) {
  return withPrimary(Ordinal, [&](Context &C) {
    (void)setOutput(Flags, 0);
    return setOutput(IsActive, C.IsActive.load());
  });
}
