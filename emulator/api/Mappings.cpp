//===- Mappings.cpp - Memory that the program maps itself -----------------===//

#include "emulator/api/Call.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace gputaint::emu;

namespace {

constexpr size_t Granularity = 2 << 20;
constexpr int Reserved = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

Status outcome(bool Worked) {
  return call(
      [&](Device &) { return Worked ? Success : GPU(ErrorInvalidValue); });
}

} // namespace

/// A handle is a file.
#define VIRTUAL(Name, ...) UNTYPED(GPU_VIRTUAL(Name), __VA_ARGS__)

VIRTUAL(GetAllocationGranularity, size_t *Out) {
  return answer(Out, Granularity);
}

VIRTUAL(Create, uint64_t *Handle, size_t Size) {
  int File =
      Size % Granularity == 0 ? memfd_create("device memory", MFD_CLOEXEC) : -1;
  return File >= 0 && ftruncate(File, off_t(Size)) == 0 ? answer(Handle, File)
                                                        : outcome(false);
}

VIRTUAL(Release, uint64_t Handle) {
  return outcome(Handle > STDERR_FILENO && close(int(Handle)) == 0);
}

VIRTUAL(AddressReserve, uint64_t *Out, size_t Size) {
  void *Pages = mmap(nullptr, Size, PROT_NONE, Reserved, -1, 0);
  uint64_t Address = addressOf(Pages) | DeviceTag;
  return Pages != MAP_FAILED && Device::get().Memory.registerHost(Address, Size)
             ? answer(Out, Address)
             : outcome(false);
}

VIRTUAL(AddressFree, void *At, size_t Size) {
  Device::get().Memory.release(addressOf(At));
  return outcome(munmap(untagged(At), Size) == 0);
}

VIRTUAL(Map, void *At, size_t Size, size_t Offset, uint64_t Handle) {
  return outcome(addressOf(At) & DeviceTag &&
                 Device::get().Memory.find(addressOf(At)) &&
                 mmap(untagged(At), Size, PROT_NONE, MAP_SHARED | MAP_FIXED,
                      int(Handle), off_t(Offset)) != MAP_FAILED);
}

VIRTUAL(SetAccess, void *At, size_t Size) {
  return outcome(mprotect(untagged(At), Size, PROT_READ | PROT_WRITE) == 0);
}

VIRTUAL(Unmap, void *At, size_t Size) {
  Device::get().Work.waitForAll();
  return outcome(addressOf(At) & DeviceTag &&
                 Device::get().Memory.find(addressOf(At)) &&
                 mmap(untagged(At), Size, PROT_NONE, Reserved | MAP_FIXED, -1,
                      0) != MAP_FAILED);
}
