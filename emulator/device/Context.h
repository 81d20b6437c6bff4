//===- Context.h - The owner of memory, streams and modules -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_CONTEXT_H
#define GPUTAINT_EMULATOR_DEVICE_CONTEXT_H

#include "emulator/exec/Launch.h"

#include <atomic>

namespace gputaint::emu {

/// A context owns memory, streams and loaded modules on one GPU. Each GPU has a
/// primary context, and a CUDA program may create others. The handle that the
/// program sees is the address of this record. It is never freed, so that the
/// use of a destroyed context can be recognised and refused.
struct Context {
  static constexpr uint32_t DefaultStackLimit = 1024;

  Context(int Ordinal, bool IsPrimary)
      : Ordinal(Ordinal), IsPrimary(IsPrimary), IsActive(!IsPrimary) {}

  /// Notes that the runtime API uses this primary context, which activates it
  /// and holds it until the next reset.
  void useInRuntime() {
    IsActive = true;
    HeldByRuntime = true;
  }

  const int Ordinal;
  const bool IsPrimary;
  /// False once the context has been destroyed or reset. A primary context
  /// becomes active again when it is next used.
  std::atomic<bool> IsActive;
  /// The holds of the runtime API and of the driver API on a primary context.
  /// The context is reset when neither has one any more.
  std::atomic<bool> HeldByRuntime = false;
  std::atomic<uint32_t> Retains = 0;
  /// The number of resets so far. An event from an earlier generation is
  /// invalid.
  std::atomic<uint32_t> Generation = 0;
  /// The limit on each thread's stack, in bytes.
  std::atomic<uint32_t> StackLimit = DefaultStackLimit;
  /// The kind of fault that a kernel has had, if any. Every call in the context
  /// then fails, until the context is reset.
  std::atomic<std::optional<Fault::KindTy>> Faulted{};
};

/// The calling thread's context. It is null until the thread uses or chooses
/// one.
inline thread_local Context *CurrentContext = nullptr;

inline int currentDevice() {
  return CurrentContext ? CurrentContext->Ordinal : 0;
}

} // namespace gputaint::emu

#endif
