//===- HostFrees.cpp - Marks end when their host memory does --------------===//
//
// An allocator hands a freed address to other code, which must inherit neither
// a mark nor the permission to receive secrets. So this library interposes on
// the C library's `free`, `realloc`, `munmap` and `mremap`. C++'s `delete` ends
// in `free` too. While no host byte is marked, each call costs one extra load.
//
// These functions can be called before any constructor has run, even that of a
// sanitizer. They are therefore built without sanitizer checks.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Build.h"
#include "runtime/host/Runtime.h"
#include "runtime/shared/SanitizerFrees.h"

#include <cstdarg>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace gputaint;

#define UNCHECKED __attribute__((no_sanitize("address", "thread")))
#define EXPORTED extern "C" __attribute__((visibility("default"))) UNCHECKED

namespace {

/// Returns the next definition of a function, or null while `dlsym` is looking
/// for it, since that may itself call `free`.
template <typename Fn> UNCHECKED Fn *next(Fn *&Cache, const char *Name) {
  __attribute__((tls_model("initial-exec"))) static thread_local bool IsLooking;
  Fn *Found = __atomic_load_n(&Cache, __ATOMIC_RELAXED);
  if (Found || IsLooking)
    return Found;
  IsLooking = true;
  Found = reinterpret_cast<Fn *>(dlsym(RTLD_NEXT, Name));
  IsLooking = false;
  __atomic_store_n(&Cache, Found, __ATOMIC_RELAXED);
  return Found;
}

void release(const void *Begin, size_t Size) {
  if (HostMarks::mayOverlap(addressOf(Begin), Size))
    Runtime::get().Host.release(addressOf(Begin), Size);
}

size_t wholePages(size_t Size) {
  size_t Page = getpagesize();
  return (Size + Page - 1) / Page * Page;
}

/// Resizes a block through \p Resize, which returns the new address, or
/// \p Failed. Taint moves with the bytes. A permission belongs to an address,
/// and so is kept only if the block does not move.
template <typename Fn>
void *resize(void *Old, size_t OldSize, size_t NewSize, void *Failed,
             Fn Resize) {
  if (!HostMarks::mayOverlap(addressOf(Old), OldSize))
    return Resize();
  // Another thread may get the old address as soon as the block has moved, so
  // the marks are taken off it first.
  HostMemory &Host = Runtime::get().Host;
  uint64_t From = addressOf(Old);
  TaintBitmap Taint = Host.Taint.read(From, OldSize),
              Allowed = Host.Allowed.read(From, OldSize),
              Reserved = Host.Reserved.read(From, OldSize),
              Retired = Host.Retired.read(From, OldSize);
  Host.release(From, OldSize);
  void *New = Resize();
  bool HasFailed = New == Failed && NewSize != 0;
  uint64_t To = HasFailed ? From : addressOf(New),
           Kept = HasFailed ? OldSize : std::min(OldSize, NewSize);
  Host.Taint.add(To, Taint.slice(0, Kept));
  Host.Retired.add(To, Retired.slice(0, Kept));
  if (To == From) {
    Host.Allowed.add(To, Allowed.slice(0, Kept));
    Host.Reserved.add(To, Reserved.slice(0, Kept));
  }
  return New;
}

} // namespace

EXPORTED void free(void *Pointer) noexcept {
  static void (*Next)(void *);
  if (HostMarks::mayHaveAny() && Pointer)
    release(Pointer, malloc_usable_size(Pointer));
  if (auto *Real = next(Next, "free"))
    Real(Pointer);
}

EXPORTED void *realloc(void *Pointer, size_t Size) noexcept {
  static void *(*Next)(void *, size_t);
  auto *Real = next(Next, "realloc");
  if (!HostMarks::mayHaveAny() || !Pointer)
    return Real(Pointer, Size);
  return resize(Pointer, malloc_usable_size(Pointer), Size, nullptr,
                [&] { return Real(Pointer, Size); });
}

EXPORTED int munmap(void *Begin, size_t Size) noexcept {
  static int (*Next)(void *, size_t);
  // The call fails, and unmaps nothing, unless it starts at a page.
  if (HostMarks::mayHaveAny() && addressOf(Begin) % getpagesize() == 0)
    release(Begin, wholePages(Size));
  return next(Next, "munmap")(Begin, Size);
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
EXPORTED void *mremap(void *Begin, size_t OldSize, size_t NewSize, int Flags,
                      ...) noexcept {
  static void *(*Next)(void *, size_t, size_t, int, ...);
  va_list Rest;
  va_start(Rest, Flags);
  void *Target = Flags & MREMAP_FIXED ? va_arg(Rest, void *) : nullptr;
  va_end(Rest);
  auto *Real = next(Next, "mremap");
  return resize(Begin, wholePages(OldSize), wholePages(NewSize), MAP_FAILED,
                [&] { return Real(Begin, OldSize, NewSize, Flags, Target); });
}

bool build::watchHostFrees() {
  if (watchSanitizerFrees())
    return true;
  // Test whether the program's `free` leads here, by marking a byte and freeing
  // it. Comparing addresses would not work, since a program that is not
  // position-independent can have a stub for `free` that leads here.
  constexpr size_t Size = 1;
  void *volatile Probe = std::malloc(Size);
  uint64_t Address = addressOf(Probe);
  HostMarks &Marks = Runtime::get().Host.TaintOnDevice;
  Marks.add(Address, TaintBitmap(Size, true));
  reinterpret_cast<void (*)(void *)>(dlsym(RTLD_DEFAULT, "free"))(Probe);
  bool IsWatched = !Marks.overlaps(Address, Size);
  Marks.clear(Address, Size);
  return IsWatched;
}
