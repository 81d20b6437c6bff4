//===- Real.cpp - Reaches the functions that this library hides -----------===//

#include "runtime/api/Real.h"

#include "runtime/api/LoadedFiles.h"
#include "runtime/host/Allocation.h"
#include "runtime/host/Session.h"

#include <cassert>
#include <dlfcn.h>

namespace gputaint::api {

namespace {

constinit std::atomic<RealSlot *> Preloaded;

/// The first and the end address of the vendor's library, and then of this one.
/// They are 0 until the first look-up.
constinit std::atomic<uint64_t> CodeBounds[2][2];

void findCodeBounds() {
  const void *Inside[] = {findReal(GPUTAINT_QUOTED(GPU(Malloc))),
                          reinterpret_cast<void *>(&findCodeBounds)};
  for (const LoadedFile &File : loadedFiles())
    for (size_t I = 0; I < std::size(Inside); ++I)
      if (File.contains(addressOf(Inside[I]))) {
        CodeBounds[I][0] = File.Memory.Begin;
        CodeBounds[I][1] = File.Memory.End;
      }
}

} // namespace

void *RealSlot::lookUp() {
  if (Address == this)
    return nullptr;
  assert(!Session::isHeld() && "the loader must not be asked under the lock");
  if (CodeBounds[1][1] == 0)
    findCodeBounds();
  void *Found = findReal(Name);
  Address = Found ? Found : this;
  return Found;
}

bool RealSlot::enlist() {
  Next = Preloaded.exchange(this);
  return true;
}

void RealSlot::preloadAll() {
  for (RealSlot *Each = Preloaded; Each; Each = Each->Next)
    Each->get();
}

/// This library counts as the vendor's too. If a real function ends in a tail
/// call, the inner call returns straight to this library.
bool InsideVendor::isVendorCode(const void *Address) {
  return std::ranges::any_of(CodeBounds, [&](const auto &Bounds) {
    return Bounds[0] <= addressOf(Address) && addressOf(Address) < Bounds[1];
  });
}

void *findElsewhere(const char *Name) {
  for (const LoadedFile &File : loadedFiles())
    if (void *Library = File.Path.empty() ? nullptr : File.open()) {
      if (void *Found = dlsym(Library, Name); Found && !isOwnFunction(Found))
        return Found;
      dlclose(Library);
    }
  return nullptr;
}

bool isCapturing(VendorStream In) {
  if (In == legacyStream())
    return false;
  KeepLastError Hidden;
  GPU(StreamCaptureStatus) Capture = GPU(StreamCaptureStatusNone);
  return REAL(StreamIsCapturing)(In, &Capture) == Success &&
         Capture != GPU(StreamCaptureStatusNone);
}

} // namespace gputaint::api
