//===- Context.h - The owner of memory, streams and modules -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_CONTEXT_H
#define GPUTAINT_EMULATOR_DEVICE_CONTEXT_H

#include "emulator/exec/Launch.h"

#include <atomic>

namespace gputaint::emu {

/// Each GPU has a primary context, and a CUDA program may create others. A
/// context's address is its handle. It is never freed, so that the use of a
/// destroyed context can be refused.
struct Context {
  static constexpr uint32_t DefaultStackLimit = 1024;

  Context(int Ordinal, bool IsPrimary)
      : Ordinal(Ordinal), IsPrimary(IsPrimary), IsActive(!IsPrimary) {}

  /// The runtime API activates a primary context, and keeps it until a reset.
  void useInRuntime() {
    IsActive = true;
    HeldByRuntime = true;
  }

  const int Ordinal;
  const bool IsPrimary;
  /// A primary context becomes active again when it is used after a reset.
  std::atomic<bool> IsActive;
  /// A primary context is reset when neither API holds it any more.
  std::atomic<bool> HeldByRuntime = false;
  std::atomic<uint32_t> Retains = 0;
  /// This counts the resets, each of which invalidates the context's events.
  std::atomic<uint32_t> Generation = 0;
  /// The limit on each thread's stack, in bytes.
  std::atomic<uint32_t> StackLimit = DefaultStackLimit;
  /// A kernel's fault kills the context until it is reset.
  std::atomic<std::optional<Fault::KindTy>> Faulted{};
};

/// This is null on a thread that has neither used nor chosen a context.
inline thread_local Context *CurrentContext = nullptr;

inline int currentDevice() {
  return CurrentContext ? CurrentContext->Ordinal : 0;
}

} // namespace gputaint::emu

#endif
