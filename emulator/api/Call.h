//===- Call.h - What every emulated call has in common ----------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_API_CALL_H
#define GPUTAINT_EMULATOR_API_CALL_H

#include "emulator/device/Device.h"

#include GPUTAINT_VENDOR_HEADER

/// The vendors' headers do not declare every entry point.
#define EMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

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
Status onDevice(int Ordinal, llvm::function_ref<Status(Device &)> Body);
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

/// Looks up a device variable by the address of its host counterpart.
Status findSymbol(Device &D, const void *Symbol, Variable &Found);

} // namespace gputaint::emu

#endif
