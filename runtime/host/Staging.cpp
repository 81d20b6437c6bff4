//===- Staging.cpp - Copies that the runtime does not follow --------------===//

#include "runtime/host/Staging.h"

#include "common/abi/Staging.h"
#include "runtime/host/Runtime.h"

#include <algorithm>
#include <cstring>
#include <span>

using namespace gputaint;

namespace {

constinit std::atomic<bool> HasBegun;

/// Finds the device or managed allocation that holds the byte at \p Start.
Location locateOnDevice(Session &S, const void *Start) {
  Location At = S->Allocations.locate(Start, 1);
  if (!At)
    At = S->Allocations.locateOutside(Start, 1);
  return At && !At.In->isOnHost() ? At : Location();
}

} // namespace

bool staging::isInUse() { return HasBegun; }

void __gputaint_begin_staging() { HasBegun = true; }

bool __gputaint_is_on_device(const abi::RankBuffer *Buffer) {
  if (!Runtime::get().Mode.isActive())
    return false;
  Session S(Session::Plain);
  return std::ranges::any_of(std::span(Buffer->Ranges, Buffer->Count),
                             [&](const abi::RankRange &Each) {
                               return bool(locateOnDevice(S, Each.Start));
                             });
}

bool __gputaint_stage(const abi::RankBuffer *Buffer, size_t Shift,
                      abi::StagingDirection Direction) {
  bool ToCopy = Direction == abi::StagingDirection::ToHostCopy;
  Session S(Session::Plain);
  for (auto [Start, Size] : std::span(Buffer->Ranges, Buffer->Count)) {
    void *Own = const_cast<void *>(Start),
         *Copy = reinterpret_cast<void *>(addressOf(Start) + Shift);
    Location At = locateOnDevice(S, Start);
    if (!At)
      std::memcpy(ToCopy ? Copy : Own, ToCopy ? Own : Copy, Size);
    else if (ToCopy ? !S->Vendor.read(Copy, At.address(), Size, At.In->Owner)
                    : !S->Vendor.write(At.address(), Copy, Size, At.In->Owner))
      return false;
  }
  return true;
}
