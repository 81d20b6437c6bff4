//===- Handles.cpp - Handles, their settings, versions and errors ---------===//
//
// The functions of cuBLAS and cuBLASLt that compute nothing. Every live handle
// is in a table, so that a call with a destroyed or invalid one gets an error.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"
#include "emulator/blas/Library.h"

using namespace gputaint;
using namespace gputaint::blas;

namespace {

struct LiveHandles {
  static LiveHandles &get() {
    static auto *const Instance = new LiveHandles;
    return *Instance;
  }

  std::mutex Mutex;
  std::map<const void *, std::unique_ptr<Handle>> All;
};

template <typename T> cublasStatus_t create(T **Out) {
  if (!Out)
    return InvalidValue;
  // The real library allocates device memory here, which a capture may forbid.
  if (!callPrivately([] {
        return emu::call([](emu::Device &) { return emu::checkUnsafeCall(); });
      }))
    return NotInitialized;
  auto New = std::make_unique<Handle>();
  *Out = reinterpret_cast<T *>(New.get());
  std::scoped_lock Lock(LiveHandles::get().Mutex);
  LiveHandles::get().All[*Out] = std::move(New);
  return Done;
}

/// Destroys the handle \p Given. Returns false if it is not a live handle.
bool destroy(const void *Given) {
  if (!Handle::find(Given))
    return false;
  // Both libraries document that destroying a handle waits for the device. The
  // wait fails in a static destructor, but the handle must go anyway.
  (void)callPrivately(cudaDeviceSynchronize);
  std::scoped_lock Lock(LiveHandles::get().Mutex);
  return LiveHandles::get().All.erase(Given) != 0;
}

template <typename T> cublasStatus_t setOutput(T *Out, T Value) {
  return emu::setOutput(Out, Value) ? InvalidValue : Done;
}

template <typename T>
cublasStatus_t getSetting(cublasHandle_t Given, T Handle::*Setting, T *Out) {
  const Handle *Settings = Handle::find(Given);
  return Settings ? setOutput(Out, Settings->*Setting) : NotInitialized;
}

template <typename T>
cublasStatus_t setSetting(cublasHandle_t Given, T Handle::*Setting, T Value,
                          bool IsValid) {
  Handle *Settings = Handle::find(Given);
  if (!Settings)
    return NotInitialized;
  if (!IsValid)
    return InvalidValue;
  Settings->*Setting = Value;
  return Done;
}

int cudartVersion() {
  int Version = CUDART_VERSION;
  (void)callPrivately([&] { return cudaRuntimeGetVersion(&Version); });
  return Version;
}

/// Returns the version of the cuBLAS headers that the emulator was built with.
/// A program of another major version of CUDA gets its toolkit's version
/// instead, since it expects the two to match.
int libraryVersion() {
  int Major = cudartVersion() / 1000, Minor = cudartVersion() % 1000 / 10;
  return Major == CUBLAS_VER_MAJOR ? CUBLAS_VERSION
                                   : (Major * 10000) + (Minor * 100);
}

struct StatusText {
  cublasStatus_t Code;
  const char *Name, *Description;
};

#define STATUS_TEXT(Code, Description) {Code, #Code, Description}
constexpr StatusText StatusTexts[] = {
    STATUS_TEXT(CUBLAS_STATUS_SUCCESS, "success"),
    STATUS_TEXT(CUBLAS_STATUS_NOT_INITIALIZED, "the library is not set up"),
    STATUS_TEXT(CUBLAS_STATUS_ALLOC_FAILED, "out of memory"),
    STATUS_TEXT(CUBLAS_STATUS_INVALID_VALUE, "invalid argument"),
    STATUS_TEXT(CUBLAS_STATUS_ARCH_MISMATCH, "the device lacks a feature"),
    STATUS_TEXT(CUBLAS_STATUS_MAPPING_ERROR, "a copy failed"),
    STATUS_TEXT(CUBLAS_STATUS_EXECUTION_FAILED, "the work could not start"),
    STATUS_TEXT(CUBLAS_STATUS_INTERNAL_ERROR, "internal error"),
    STATUS_TEXT(CUBLAS_STATUS_NOT_SUPPORTED, "not supported"),
    STATUS_TEXT(CUBLAS_STATUS_LICENSE_ERROR, "no licence"),
};
#undef STATUS_TEXT

StatusText describe(cublasStatus_t Code) {
  for (const StatusText &Text : StatusTexts)
    if (Text.Code == Code)
      return Text;
  return {Code, "unrecognized status", "unrecognized status"};
}

} // namespace

Handle *Handle::find(const void *Given) {
  LiveHandles &Live = LiveHandles::get();
  std::scoped_lock Lock(Live.Mutex);
  auto Found = Live.All.find(Given);
  return Found == Live.All.end() ? nullptr : Found->second.get();
}

cublasStatus_t blas::refuse(const char *Function, cublasStatus_t Error,
                            const llvm::Twine &Reason) {
  emu::printError(llvm::Twine(Function) + ": " + Reason);
  return Error;
}

bool blas::callPrivately(llvm::function_ref<emu::Status()> Body) {
  emu::Status Before = cudaPeekAtLastError();
  if (Body() == emu::Success)
    return true;
  (void)cudaGetLastError();
  (void)emu::recordError(Before);
  return false;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *Out) { return create(Out); }
cublasStatus_t cublasLtCreate(cublasLtHandle_t *Out) { return create(Out); }

cublasStatus_t cublasDestroy_v2(cublasHandle_t Given) {
  return destroy(Given) ? Done : NotInitialized;
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t Given) {
  return destroy(Given) ? Done : InvalidValue;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t Given, cudaStream_t Stream) {
  return setSetting(Given, &Handle::Stream, Stream, true);
}
cublasStatus_t cublasGetStream_v2(cublasHandle_t Given, cudaStream_t *Out) {
  return getSetting(Given, &Handle::Stream, Out);
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t Given,
                                       cublasPointerMode_t Mode) {
  return setSetting(Given, &Handle::PointerMode, Mode,
                    unsigned(Mode) <= CUBLAS_POINTER_MODE_DEVICE);
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t Given,
                                       cublasPointerMode_t *Out) {
  return getSetting(Given, &Handle::PointerMode, Out);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t Given, cublasMath_t Mode) {
  // A math mode is a number of four bits, and one flag just above them.
  constexpr unsigned Flag = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return setSetting(Given, &Handle::MathMode, Mode, unsigned(Mode) < 2 * Flag);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t Given, cublasMath_t *Out) {
  return getSetting(Given, &Handle::MathMode, Out);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t Given,
                                    cublasAtomicsMode_t Mode) {
  return setSetting(Given, &Handle::AtomicsMode, Mode,
                    unsigned(Mode) <= CUBLAS_ATOMICS_ALLOWED);
}
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t Given,
                                    cublasAtomicsMode_t *Out) {
  return getSetting(Given, &Handle::AtomicsMode, Out);
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t Given, int Count) {
  return setSetting(Given, &Handle::ProcessorTarget, Count, Count >= 0);
}
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t Given, int *Out) {
  return getSetting(Given, &Handle::ProcessorTarget, Out);
}

/// The emulator needs no workspace, and only checks the one that it is given.
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t Given, void *Workspace,
                                     size_t /*Size*/) {
  if (!Handle::find(Given))
    return NotInitialized;
  return emu::addressOf(Workspace) % 256 == 0
             ? Done
             : refuse(__func__, InvalidValue,
                      "the workspace is not aligned to 256 bytes");
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*Given*/, int *Out) {
  return setOutput(Out, libraryVersion());
}
size_t cublasLtGetVersion() { return libraryVersion(); }
size_t cublasGetCudartVersion() { return cudartVersion(); }
size_t cublasLtGetCudartVersion() { return cudartVersion(); }

cublasStatus_t cublasGetProperty(libraryPropertyType Which, int *Out) {
  int Version = libraryVersion(),
      Parts[] = {Version / 10000, Version / 100 % 100, Version % 100};
  return unsigned(Which) < std::size(Parts) ? setOutput(Out, Parts[Which])
                                            : InvalidValue;
}
cublasStatus_t cublasLtGetProperty(libraryPropertyType Which, int *Out) {
  return cublasGetProperty(Which, Out);
}

const char *cublasGetStatusName(cublasStatus_t Code) {
  return describe(Code).Name;
}
const char *cublasGetStatusString(cublasStatus_t Code) {
  return describe(Code).Description;
}
const char *cublasLtGetStatusName(cublasStatus_t Code) {
  return describe(Code).Name;
}
const char *cublasLtGetStatusString(cublasStatus_t Code) {
  return describe(Code).Description;
}
