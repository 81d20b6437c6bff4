//===- DeviceLogs.cpp - Reads what kernels have recorded ------------------===//

#include "common/Text.h"
#include "runtime/host/DeviceMap.h"

#include <algorithm>
#include <atomic>
#include <tuple>

namespace gputaint {

bool DeviceMap::hasNewEvents() const {
  return std::atomic_ref(*Doorbell).load() != 0;
}

std::vector<abi::Event> DeviceMap::events() {
  std::atomic_ref(*Doorbell).store(0);
  std::vector<abi::Event> All(abi::EventSlots);
  if (!Device.read(All.data(), Root + offsetof(abi::Runtime, Events),
                   All.size() * sizeof(abi::Event)))
    return {};
  std::erase_if(All, [](const abi::Event &E) { return !E.Ready; });
  // The table's own order depends on where the module was loaded.
  std::ranges::sort(All, {}, [](const abi::Event &E) {
    return std::tuple(E.Launch, E.Site, E.Kind);
  });
  uint64_t Strays[2] = {};
  Device.read(Strays, Root + offsetof(abi::Runtime, Strays), sizeof Strays);
  for (bool Loads : {false, true})
    if (Strays[Loads]) {
      abi::Event &E = All.emplace_back();
      E.Site = Strays[Loads];
      // No event has these kinds.
      E.Key = E.Site << 5 | (15 - Loads);
      E.Count = 1;
      E.Kind = uint32_t(Loads ? abi::Finding::Untracked
                              : abi::Finding::LeakToUnknown);
    }
  return All;
}

std::vector<abi::Flow> DeviceMap::flows(bool &Lost) {
  uint64_t Count = 0;
  if (!Device.read(&Count, Root + offsetof(abi::Runtime, FlowCount),
                   sizeof Count))
    return {};
  Lost |= Count - FlowsRead > abi::FlowSlots;
  FlowsRead =
      std::max(FlowsRead, Count - std::min<uint64_t>(Count, abi::FlowSlots));
  std::vector<abi::Flow> New(Count - FlowsRead);
  for (uint64_t Done = 0; Done < New.size();) {
    uint64_t Slot = (FlowsRead + Done) % abi::FlowSlots,
             Part = std::min(New.size() - Done, abi::FlowSlots - Slot);
    if (!Device.read(&New[Done],
                     Root + offsetof(abi::Runtime, Flows) +
                         (Slot * sizeof(abi::Flow)),
                     Part * sizeof(abi::Flow)))
      return {};
    Done += Part;
  }
  // A running kernel may not have finished an entry, or may have lapped us.
  auto End = std::ranges::find_if(New, [&](const abi::Flow &F) {
    return F.Sequence != FlowsRead + (&F - New.data()) + 1;
  });
  New.erase(End, New.end());
  FlowsRead += New.size();
  return New;
}

std::string DeviceMap::readString(uint64_t Address) {
  constexpr uint32_t MaxLength = 1 << 26;
  uint32_t Length = 0;
  if (!Device.read(&Length, Address, sizeof Length) || Length > MaxLength)
    return "??";
  std::string Text(Length, '\0');
  return Device.read(Text.data(), Address + sizeof Length, Length) ? Text
                                                                   : "??";
}

DeviceSite DeviceMap::readSite(uint64_t Address) {
  constexpr size_t MaxDepth = 64;
  DeviceSite Result;
  for (abi::Site S{}; Address && Result.Frames.size() < MaxDepth &&
                      Device.read(&S, Address, sizeof S);
       Address = S.Caller ? Address + S.Caller : 0) {
    auto Text = [&](int32_t Offset) {
      return Offset ? readString(Address + Offset) : "";
    };
    Result.Frames.push_back(
        {demangled(Text(S.Function)), Text(S.File), S.Line});
    Result.Note += Text(S.Note);
  }
  return Result;
}

} // namespace gputaint
