//===- Call.h - What every emulated call has in common ----------*- C++ -*-===//
//
// The files in this folder define the functions that CUDA and HIP both have.
// They are compiled once for each vendor. GPUTAINT_VENDOR_HEADER names
// cuda/Vendor.h or hip/Vendor.h, whose macro GPU(Malloc) gives cudaMalloc or
// hipMalloc, and whose constants say where the two behave differently.
//
// A typical function passes its body to call(), which starts the library, finds
// the thread's context, refuses to run in one that has faulted, and records the
// body's error as the thread's last:
//
//   EMULATOR_EXPORT Status GPU(DeviceSynchronize)() {
//     return call([](Device &D) { ... });
//   }
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_API_CALL_H
#define GPUTAINT_EMULATOR_API_CALL_H

#include "emulator/device/Device.h"
#include "emulator/exec/LeakChecks.h"

#include "llvm/Support/MathExtras.h"

#include GPUTAINT_VENDOR_HEADER

/// Exports a function with C linkage. This is needed because the vendors'
/// headers do not declare every entry point.
#define EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

#define EMULATOR_QUOTE(Symbol) #Symbol
#define EMULATED(Symbol) gputaintEmulated##Symbol
/// Starts the definition of the exported function \p Symbol, with parameters
/// that may differ from those in the vendor's header. That lets one definition
/// serve both vendors and several releases: their handles are passed alike, and
/// their common errors have the same numbers. Trailing parameters that are not
/// used may be left out. In C++, the function is named EMULATED(Symbol).
#define UNTYPED(Symbol, ...)                                                   \
  EMULATOR_EXPORT Status EMULATED(Symbol)(__VA_ARGS__) asm(                    \
      EMULATOR_QUOTE(Symbol));                                                 \
  Status EMULATED(Symbol)(__VA_ARGS__)

namespace gputaint::emu {

using Status = GPU(Error_t);
constexpr Status Success = GPU(Success);

/// Set while a per-thread form of a call runs; see PerThread.cpp. A null
/// stream, or none, then means the thread's own default stream and not the
/// legacy one.
inline thread_local bool NullStreamIsPerThread = false;

using StreamBody =
    llvm::function_ref<Status(Device &, const StreamSet::Stream &)>;

/// Starts the library if this is the process's first call. Returns an error
/// during exit, and in a child that was forked after the start.
Status initialize();
/// Returns false if initialize() would fail, but does not start the library.
bool isUsable();

/// Runs \p Body, unless the thread's context is destroyed or has faulted, and
/// records the result as the thread's last error. A thread that has no context
/// gets the primary one of device 0.
Status call(llvm::function_ref<Status(Device &)> Body);
/// Like call(), for a function that asks about \p Stream or controls it.
Status withStream(GPU(Stream_t) Stream, StreamBody Body);
/// Like call(), for a function that puts work into \p Stream. It fails if a
/// capture forbids that.
Status call(GPU(Stream_t) Stream, StreamBody Body);
/// Like call(), but neither needs a context nor creates one.
Status callWithoutContext(llvm::function_ref<Status(Device &)> Body);
/// Like callWithoutContext(), but first checks that device \p Ordinal exists.
Status onDevice(int64_t Ordinal, llvm::function_ref<Status(Device &)> Body);
/// Like call() with an empty body. This ends a function that has nothing left
/// to do, such as a tuning hint.
Status succeed();

/// Records \p Error as the thread's last error, as the vendor's library would,
/// and returns it.
Status recordError(Status Error);

/// Returns the error that every call in \p C now gets, because a kernel has
/// faulted or the library is unusable. Otherwise returns Success.
Status stickyError(const Context &C);
/// Waits for \p Op, which may be null, and returns the stickyError() of \p C.
Status waitFor(Device &D, const StreamSet::Ticket &Op, const Context &C);

/// Stores \p Value through the output parameter \p Out. If that is null,
/// returns an error, which a caller ignores where the output is optional.
template <typename T, typename U> Status setOutput(T *Out, const U &Value) {
  if (!Out)
    return GPU(ErrorInvalidValue);
  *Out = Value;
  return Success;
}

/// Like call() with a body that only stores \p Value through \p Out.
template <typename T, typename U> Status succeedWith(T *Out, const U &Value) {
  return call([&](Device &) { return setOutput(Out, Value); });
}

/// Returns the handle by which the program knows the new \p Object.
template <typename Handle, typename T> Handle newHandle(T *Object) {
  return reinterpret_cast<Handle>(exemptFromLeakCheck(Object));
}

inline uint64_t addressOf(const void *P) {
  return reinterpret_cast<uint64_t>(P);
}

Status allocate(void **Out, size_t Size, Heap::Kind Type);
/// Frees the block at \p Pointer, after waiting for its context as the vendor
/// would. Returns \p IfUnknown unless it is a live block of one of \p Types.
Status release(void *Pointer, std::initializer_list<Heap::Kind> Types,
               Status IfUnknown = GPU(ErrorInvalidValue));

/// Does the 3-D copy \p P. With \p InBytes, its width and its x positions count
/// bytes even in an array, and not texels.
Status copyVolume(GPU(Memcpy3DParms) P, GPU(Stream_t) Stream, bool Async,
                  bool InBytes);

inline size_t texelBytes(const GPU(ChannelFormatDesc) & F) {
  return (F.x + F.y + F.z + F.w) / 8;
}

/// Replaces each array in \p Copy by a pointer to the array's memory, and
/// converts texels to bytes unless \p InBytes is set.
void resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes);

/// Launches a kernel as the driver API does. Its arguments are either listed in
/// \p Arguments, or packed in a buffer that \p Extra describes.
Status launchFunction(const void *Key, dim3 Grid, dim3 Block, void **Arguments,
                      void **Extra, size_t SharedBytes, GPU(Stream_t) Stream,
                      bool Cooperative);

/// Launches the kernel that has the key \p Key. With \p Cooperative, all its
/// blocks run at once. If \p GridId is not null, it supplies the grid's
/// identifier, or receives a new one if it holds 0.
Status launch(const void *Key, dim3 Grid, dim3 Block, void **Arguments,
              size_t SharedBytes, GPU(Stream_t) Stream, bool Cooperative,
              uint32_t *GridId = nullptr);
/// Loads \p K into the current context. With lazy loading, the first load waits
/// for the context's streams. A launch passes its own stream as \p In, which is
/// not waited for, because the kernel will run after that stream's work anyway.
llvm::Expected<std::shared_ptr<Registry::LoadedKernel>>
loadKernel(Device &D, const Registry::Kernel &K,
           const StreamSet::Stream *In = nullptr);
/// Returns whether to act as if \p M had no code for this card, which the
/// option `missing_image` asks for.
inline bool lacksBinary(const Device &D, const Registry::Module &M) {
  return D.Settings.MissingImage && !M.HasServiceKernel;
}
/// Waits for the contexts that use \p M, and removes it.
void unloadModule(Device &D, Registry::Module &M);

inline Status refuseClusters() {
  printError("cluster launches are not supported");
  return recordError(GPU(ErrorNotSupported));
}

/// Looks up a device variable by the address of its host counterpart.
Status findSymbol(Device &D, const void *Symbol, Variable &Found);
/// Calls \p Body with the address of \p Size bytes of a device variable.
Status withSymbol(const void *Symbol, size_t Size, size_t Offset,
                  llvm::function_ref<Status(void *)> Body);
/// Returns whether \p Address, in the block \p B, is memory of a module for
/// which the vendor's API cannot tell the device; see KnowsModuleMemory.
bool hasUnknownOwner(Device &D, const Heap::Block &B, uint64_t Address);

} // namespace gputaint::emu

#endif
