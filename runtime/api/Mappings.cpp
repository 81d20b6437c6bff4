//===- Mappings.cpp - Memory that the program maps itself -----------------===//
//
// Physical memory lasts until it is both unmapped and released, in either
// order. Only then is it erased; until then it can be mapped again.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Calls.h"

#include <algorithm>

#define VIRTUAL(Name, ...) REAL_SYMBOL(GPU_VIRTUAL(Name), Status(__VA_ARGS__))

namespace gputaint::api {
namespace {

struct Mapping {
  void *Handle;
  size_t Size, Offset;
  /// The handle's number may then come to name other memory.
  bool Released = false;
  Marks Taint = Marks();
};

struct Table {
  std::mutex Mutex;
  std::map<void *, Mapping> Live;
  /// Those that had secrets when they were unmapped.
  std::vector<Mapping> Unmapped;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

bool wipe(const Mapping &M) {
  KeepLastError Hidden;
  // Read and write access for one device.
  struct {
    int Type = 1, Device = 0, Flags = 3;
  } Access;
  void *At = nullptr;
  if (REAL(GetDevice)(&Access.Device) != Success ||
      VIRTUAL(AddressReserve, void **, size_t, size_t, void *,
              uint64_t)(&At, M.Size, 0, nullptr, 0) != Success)
    return false;
  bool Done = VIRTUAL(Map, void *, size_t, size_t, void *,
                      uint64_t)(At, M.Size, M.Offset, M.Handle, 0) == Success;
  if (Done) {
    Done = VIRTUAL(SetAccess, void *, size_t, void *,
                   size_t)(At, M.Size, &Access, 1) == Success &&
           vendorDriver().fill(reinterpret_cast<uint64_t>(At), 0, M.Size);
    (void)VIRTUAL(Unmap, void *, size_t)(At, M.Size);
  }
  (void)VIRTUAL(AddressFree, void *, size_t)(At, M.Size);
  return Done;
}

} // namespace

Status mapped(Status Error, void *At, size_t Size, size_t Offset,
              void *Handle) {
  if (Error != Success)
    return Error;
  std::scoped_lock Lock(table().Mutex);
  if (!Tracker::get().allocated(At, Size, Allocation::Mapped)) {
    (void)VIRTUAL(Unmap, void *, size_t)(At, Size);
    return GPU(ErrorMemoryAllocation);
  }
  if (std::ranges::any_of(table().Live, [&](const auto &M) {
        return M.second.Handle == Handle && !M.second.Released;
      }))
    Tracker::get().bypassed("memory that is mapped twice");
  table().Live[At] = {Handle, Size, Offset};
  std::erase_if(table().Unmapped, [&](const Mapping &M) {
    if (M.Handle == Handle)
      Tracker::get().remapped(At, M.Taint);
    return M.Handle == Handle;
  });
  return Success;
}

void unmapping(void *At, size_t Size) {
  std::scoped_lock Lock(table().Mutex);
  std::map<void *, Mapping> &Live = table().Live;
  for (auto Each = Live.lower_bound(At);
       Each != Live.end() && Each->first < static_cast<char *>(At) + Size;
       Each = Live.erase(Each)) {
    auto &[Begin, M] = *Each;
    if (M.Released) {
      Tracker::get().freeing(Begin, {Allocation::Mapped});
    } else if (std::optional<Marks> Left = Tracker::get().unmapping(Begin)) {
      M.Taint = std::move(*Left);
      table().Unmapped.push_back(std::move(M));
    }
  }
}

void releasing(void *Handle) {
  std::scoped_lock Lock(table().Mutex);
  for (auto &[Begin, M] : table().Live)
    M.Released |= M.Handle == Handle;
  std::erase_if(table().Unmapped, [&](const Mapping &M) {
    if (M.Handle == Handle && (!Tracker::get().erasing() || !wipe(M)))
      Tracker::get().eraseFailed(
          "memory that held secrets when it was unmapped is released as it is");
    return M.Handle == Handle;
  });
}

} // namespace gputaint::api
