//===- Call.h - What every emulated call has in common ----------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_API_CALL_H
#define GPUTAINT_EMULATOR_API_CALL_H

#include "emulator/device/Device.h"

#include "llvm/Support/MathExtras.h"

#include GPUTAINT_VENDOR_HEADER

#include <variant>

/// The vendors' headers do not declare every entry point.
#define EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

#define EMULATOR_QUOTE(Symbol) #Symbol
#define EMULATOR_OWN(Symbol) gputaintEmulated##Symbol
/// Starts the definition of \p Symbol, whatever types the headers give it. The
/// vendors' handles are passed alike, and their common errors have the same
/// numbers. Trailing parameters that are of no use may be left out.
#define UNTYPED(Symbol, ...)                                                   \
  EMULATOR_EXPORT Status EMULATOR_OWN(Symbol)(__VA_ARGS__) asm(                \
      EMULATOR_QUOTE(Symbol));                                                 \
  Status EMULATOR_OWN(Symbol)(__VA_ARGS__)

namespace gputaint::emu {

using Status = GPU(Error_t);
constexpr Status Success = GPU(Success);

/// Runs \p Body unless the context is dead, and records the thread's last
/// error.
Status call(llvm::function_ref<Status(Device &)> Body);
/// Likewise, for a call that takes a stream.
Status call(GPU(Stream_t) Stream,
            llvm::function_ref<Status(Device &, Queue::StreamId)> Body);
/// Likewise, for a call that names a device.
Status onDevice(int64_t Ordinal, llvm::function_ref<Status(Device &)> Body);
/// For tuning hints, which change nothing here.
Status accept();

/// Records \p Error as the thread's last, by the vendor's rule.
Status record(Status Error);

/// The error of the kernel that killed the context, if one has.
Status stickyError(Device &D);

/// Stores \p Value through an output parameter.
template <typename T, typename U> Status give(T *Out, const U &Value) {
  if (!Out)
    return GPU(ErrorInvalidValue);
  *Out = Value;
  return Success;
}

template <typename T, typename U> Status answer(T *Out, const U &Value) {
  return call([&](Device &) { return give(Out, Value); });
}

inline uint64_t addressOf(const void *P) {
  return reinterpret_cast<uint64_t>(P);
}

Status allocate(void **Out, size_t Size, Heap::Kind Type);
/// Waits for the device, and frees a block of one of these \p Types.
Status release(void *Pointer, std::initializer_list<Heap::Kind> Types,
               Status IfUnknown = GPU(ErrorInvalidValue));

/// \name Graphs.cpp
/// @{
struct KernelCall {
  GPU(KernelNodeParams) Shape;
  std::vector<std::vector<char>> Arguments;
  std::vector<void *> Pointers{};
};
struct Graph;
using Work = std::variant<std::monostate, KernelCall, GPU(Memcpy3DParms),
                          GPU(MemsetParams), GPU(HostNodeParams),
                          std::shared_ptr<Graph>>;

/// Returns false, and does nothing, unless \p Stream is being captured.
bool capture(Queue::StreamId Stream, llvm::function_ref<Work()> Make);
bool isCapturing(Queue::StreamId Stream);
/// These return whether the event belongs to a capture.
bool captureRecord(Queue::StreamId Stream, GPU(Event_t) Event);
bool captureWait(Queue::StreamId Stream, GPU(Event_t) Event);
Status instantiate(GPU(GraphExec_t) * Out, GPU(Graph_t) From);
/// Returns false if the two differ in shape.
bool update(GPU(GraphExec_t) Exec, GPU(Graph_t) From);
/// @}

/// \p Size is that of a word, in bytes.
Status fillWords(void *To, uint32_t Value, size_t Size, size_t Count,
                 GPU(Stream_t) Stream);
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

/// Copies the arguments.
Status describeCall(const GPU(KernelNodeParams) & Shape, KernelCall &Out);
/// With \p Cooperative, all blocks run at once.
Status launch(const void *Key, dim3 Grid, dim3 Block, void **Arguments,
              size_t SharedBytes, GPU(Stream_t) Stream, bool Cooperative);

inline Status refuseClusters() {
  complain("cluster launches are not supported");
  return record(GPU(ErrorNotSupported));
}

/// Looks up a device variable by the address of its host counterpart.
Status findSymbol(Device &D, const void *Symbol, Variable &Found);

} // namespace gputaint::emu

#endif
