//===- SanitizerFrees.cpp - Frees under a sanitizer -----------------------===//

#include "runtime/shared/SanitizerFrees.h"

#include "runtime/host/Runtime.h"

#include <unwind.h>
#include <utility>

namespace gputaint {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
__attribute__((weak)) int
__sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                          void (*)(const void *));
__attribute__((weak)) int __sanitizer_get_ownership(const void *);
__attribute__((weak)) size_t __sanitizer_get_allocated_size(const void *);
__attribute__((weak)) void *__interceptor_realloc(void *, size_t);
__attribute__((weak)) void __tsan_init();
}
// NOLINTEND(readability-identifier-naming)

namespace {

/// What the two hooks remember for one thread. The hooks allocate too, and
/// IsInHook keeps them from taking that for the program's doing.
struct ThreadState {
  bool IsInHook;
  ByteRange LastAllocation;
  /// The taint of a block that `realloc` has freed, until its new address is
  /// reported.
  TaintBitmap *Moving;
};
__attribute__((
    tls_model("initial-exec"))) constinit thread_local ThreadState ThisThread{};

bool isInRealloc() {
  struct Search {
    int FramesLeft = 10;
    bool Found = false;
  } State;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Into) {
        auto &[FramesLeft, Found] = *static_cast<Search *>(Into);
        Found = _Unwind_GetRegionStart(Frame) ==
                reinterpret_cast<uintptr_t>(__interceptor_realloc);
        return Found || --FramesLeft == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &State);
  return State.Found;
}

void moveMarks(const TaintBitmap &Taint, ByteRange To) {
  Runtime::get().Host.Taint.add(
      To.Begin, Taint.slice(0, std::min(Taint.size(), To.End - To.Begin)));
}

void onAllocate(const void *Pointer, size_t Size) {
  if (ThisThread.IsInHook)
    return;
  ThisThread.LastAllocation = {addressOf(Pointer), addressOf(Pointer) + Size};
  if (!ThisThread.Moving)
    return;
  ThisThread.IsInHook = true;
  moveMarks(
      *std::unique_ptr<TaintBitmap>(std::exchange(ThisThread.Moving, nullptr)),
      ThisThread.LastAllocation);
  ThisThread.IsInHook = false;
}

void onFree(const void *Pointer) {
  if (ThisThread.IsInHook || !HostMarks::mayHaveAny() ||
      !__sanitizer_get_ownership(Pointer))
    return;
  uint64_t Address = addressOf(Pointer),
           Size = __sanitizer_get_allocated_size(Pointer);
  if (!HostMarks::mayOverlap(Address, Size))
    return;
  ThisThread.IsInHook = true;
  HostMemory &Host = Runtime::get().Host;
  if (Host.Taint.overlaps(Address, Size) && isInRealloc()) {
    // For a `realloc`, ThreadSanitizer calls the free hook first. The other
    // sanitizers call the allocation hook first.
    if (__tsan_init)
      ThisThread.Moving = new TaintBitmap(Host.Taint.read(Address, Size));
    else
      moveMarks(Host.Taint.read(Address, Size), ThisThread.LastAllocation);
  }
  Host.release(Address, Size);
  ThisThread.IsInHook = false;
}

} // namespace

bool watchSanitizerFrees() {
  return __sanitizer_install_malloc_and_free_hooks &&
         __sanitizer_install_malloc_and_free_hooks(onAllocate, onFree) != 0;
}

} // namespace gputaint
