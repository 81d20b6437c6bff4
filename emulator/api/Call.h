//===- Call.h - What every emulated call has in common ----------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_API_CALL_H
#define GPUTAINT_EMULATOR_API_CALL_H

#include "emulator/device/Device.h"
#include "emulator/exec/LeakChecks.h"

#include "llvm/Support/MathExtras.h"

#include GPUTAINT_VENDOR_HEADER

/// The vendors' headers do not declare every entry point.
#define EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

#define EMULATOR_QUOTE(Symbol) #Symbol
#define EMULATED(Symbol) gputaintEmulated##Symbol
/// Starts the definition of \p Symbol, whatever types the headers give it. The
/// vendors' handles are passed alike, and their common errors have the same
/// numbers. Trailing parameters that are of no use may be left out.
#define UNTYPED(Symbol, ...)                                                   \
  EMULATOR_EXPORT Status EMULATED(Symbol)(__VA_ARGS__) asm(                    \
      EMULATOR_QUOTE(Symbol));                                                 \
  Status EMULATED(Symbol)(__VA_ARGS__)

namespace gputaint::emu {

using Status = GPU(Error_t);
constexpr Status Success = GPU(Success);

/// While this is set, a null stream is the thread's own and not the legacy one.
/// So is the stream of a call that takes none.
inline thread_local bool NullStreamIsPerThread = false;

using StreamBody =
    llvm::function_ref<Status(Device &, const StreamSet::Stream &)>;

/// Starts the library if this is the process's first call. It fails during
/// exit, and in a child that was forked after the start.
Status initialize();
/// Returns false once initialize() is bound to fail. It starts nothing.
bool isUsable();

/// Runs \p Body unless the context is dead, and records the thread's last
/// error. A thread without a context gets the primary one of device 0.
Status call(llvm::function_ref<Status(Device &)> Body);
/// Likewise, for a call that asks about a stream or controls it.
Status withStream(GPU(Stream_t) Stream, StreamBody Body);
/// Likewise, for a call that puts work in a stream, if captures allow that.
Status call(GPU(Stream_t) Stream, StreamBody Body);
/// Runs \p Body and records its error, but neither needs nor makes a context.
Status callWithoutContext(llvm::function_ref<Status(Device &)> Body);
/// Likewise, for a call that names a device.
Status onDevice(int64_t Ordinal, llvm::function_ref<Status(Device &)> Body);
/// For tuning hints, which change nothing here.
Status succeed();

/// Records \p Error as the thread's last, by the vendor's rule.
Status recordError(Status Error);

/// The error of the kernel that killed the context, if one has.
Status stickyError(const Context &C);
/// Waits for \p Op, and returns the error of \p C if it is dead by then.
Status waitFor(Device &D, const StreamSet::Ticket &Op, const Context &C);

/// Stores \p Value through an output parameter.
template <typename T, typename U> Status setOutput(T *Out, const U &Value) {
  if (!Out)
    return GPU(ErrorInvalidValue);
  *Out = Value;
  return Success;
}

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
/// Waits for its context, and frees a block of one of these \p Types.
Status release(void *Pointer, std::initializer_list<Heap::Kind> Types,
               Status IfUnknown = GPU(ErrorInvalidValue));

/// With \p InBytes, the columns of an array count bytes and not texels.
Status copyVolume(GPU(Memcpy3DParms) P, GPU(Stream_t) Stream, bool Async,
                  bool InBytes);

inline size_t texelBytes(const GPU(ChannelFormatDesc) & F) {
  return (F.x + F.y + F.z + F.w) / 8;
}

/// Puts the memory of its arrays in their place.
void resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes);

/// Launches a function of a loaded module. \p Extra may hold its arguments.
Status launchFunction(const void *Key, dim3 Grid, dim3 Block, void **Arguments,
                      void **Extra, size_t SharedBytes, GPU(Stream_t) Stream,
                      bool Cooperative);

/// With \p Cooperative, all blocks run at once. If \p GridId is given, it
/// receives the grid's identifier, or supplies it unless it is 0.
Status launch(const void *Key, dim3 Grid, dim3 Block, void **Arguments,
              size_t SharedBytes, GPU(Stream_t) Stream, bool Cooperative,
              uint32_t *GridId = nullptr);
/// Loads a kernel into the current context, with the wait that this may cost. A
/// launch does not wait for its own stream \p In, which it will follow anyway.
llvm::Expected<std::shared_ptr<Registry::LoadedKernel>>
loadKernel(Device &D, const Registry::Kernel &K,
           const StreamSet::Stream *In = nullptr);
/// Says whether the card has no code for \p M.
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
/// Says whether \p Address, in \p B, is memory of a module whose device the
/// vendor's API does not know.
bool hasUnknownOwner(Device &D, const Heap::Block &B, uint64_t Address);

} // namespace gputaint::emu

#endif
