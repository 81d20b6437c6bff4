//===- EventReader.cpp - Reads the findings that the device made ----------===//

#include "runtime/host/EventReader.h"

#include <algorithm>
#include <atomic>

namespace gputaint {

EventReader::Doorbell EventReader::takeDoorbell() {
  constexpr uint64_t WordsAtOnce = 1024;
  if (SpareDoorbells.empty())
    if (uint32_t *Words = Vendor.allocateMappedWords(WordsAtOnce)) {
      uint64_t Mapped = Vendor.mappedAddress(Words);
      for (uint64_t I = 0; I < WordsAtOnce; ++I)
        SpareDoorbells.push_back({Words + I, Mapped + (I * sizeof *Words)});
    }
  if (SpareDoorbells.empty())
    return {};
  Doorbell Taken = SpareDoorbells.back();
  SpareDoorbells.pop_back();
  *Taken.OnHost = 0;
  return Taken;
}

uint64_t EventReader::watch(uint64_t Key, const abi::ModuleFacts &Facts,
                            int Context) {
  std::vector<abi::EventSite> Descriptions(Facts.EventCount);
  if (Facts.EventSites && Facts.EventCount &&
      !Vendor.read(Descriptions.data(), Facts.EventSites,
                   Facts.EventCount * sizeof(abi::EventSite), Context))
    return 0;
  if (!Arrays.contains(Key)) {
    Doorbell Bell = takeDoorbell();
    if (!Bell.OnHost)
      return 0;
    Arrays[Key].Bell = Bell;
  }
  Array &A = Arrays[Key];
  A.Facts = Facts;
  A.Context = Context;
  A.Descriptions = std::move(Descriptions);
  for (uint64_t Index = 0; Index < Facts.EventCount; ++Index)
    if (A.Descriptions[Index].Kind == abi::Finding::LeakToPrintf)
      describe(Key, A, Index);
  return A.Bell.OnDevice;
}

bool EventReader::hasRung() const {
  return std::ranges::any_of(Arrays, [](const auto &Each) {
    return std::atomic_ref(*Each.second.Bell.OnHost).load() != 0;
  });
}

Occurrence EventReader::describe(uint64_t Key, Array &A, uint64_t Index) {
  abi::EventSite Description = A.Descriptions[Index];
  uint64_t Site = A.Facts.Sites + Description.Site;
  std::shared_ptr<const DeviceSite> &Place = A.Places[Index];
  if (!Place)
    Place = std::make_shared<DeviceSite>(
        A.Facts.EventSites ? readSite({Vendor, A.Context}, Site)
                           : DeviceSite());
  return {Key, Index, {}, 1, 0, Description, Site, Place};
}

void EventReader::forget(uint64_t Key) {
  if (auto Gone = Arrays.extract(Key))
    SpareDoorbells.push_back(Gone.mapped().Bell);
}

std::optional<std::map<uint64_t, uint64_t>> EventReader::replaceDoorbells() {
  SpareDoorbells.clear();
  std::map<uint64_t, uint64_t> Addresses;
  for (auto &[Key, A] : Arrays) {
    A.Bell = takeDoorbell();
    if (!A.Bell.OnHost)
      return std::nullopt;
    Addresses[Key] = A.Bell.OnDevice;
  }
  return Addresses;
}

std::vector<Occurrence> EventReader::read(bool IsFinal, bool &Lost) {
  std::vector<Occurrence> New;
  for (auto &[Key, A] : Arrays) {
    std::atomic_ref Bell(*A.Bell.OnHost);
    uint32_t Ring = Bell.load() != 0 ? Bell.exchange(0) : 0;
    if ((!Ring && A.LastTotals.empty()) ||
        readArray(Key, A, Ring != 0, IsFinal, New) || !Ring)
      continue;
    Lost = true;
    uint64_t Index = (Ring - abi::ringOf(A.Facts.Events)) / sizeof(abi::Event);
    if (Index < A.Facts.EventCount)
      New.push_back(describe(Key, A, Index));
  }
  return New;
}

bool EventReader::readArray(uint64_t Key, Array &A, bool HasRung, bool IsFinal,
                            std::vector<Occurrence> &Out) {
  bool ReadsAll = HasRung || IsFinal;
  uint64_t First = ReadsAll ? 0 : A.LastTotals.begin()->first,
           End =
               ReadsAll ? A.Facts.EventCount : A.LastTotals.rbegin()->first + 1;
  std::vector<abi::Event> Events(End - First);
  if (!Vendor.read(Events.data(), A.Facts.Events + (First * sizeof(abi::Event)),
                   Events.size() * sizeof(abi::Event), A.Context))
    return false;
  for (uint64_t Index = First; Index < End; ++Index) {
    const abi::Event &E = Events[Index - First];
    if (E.Count == 0)
      continue;
    EventTotals &Before = A.LastTotals[Index];
    // A running thread may be halfway through filling in the event. It rings
    // the doorbell when it is done, so the event is read again then.
    bool MayBeUnfinished =
        !IsFinal && !E.HasThread &&
        (E.Bytes != 0 || A.Descriptions[Index].Kind > abi::Finding::Untracked);
    if (MayBeUnfinished || (E.Count == Before.Count && E.Bytes == Before.Bytes))
      continue;
    Occurrence &New = Out.emplace_back(describe(Key, A, Index));
    New.Totals = E;
    New.Count = E.Count - Before.Count;
    New.Bytes = E.Bytes - Before.Bytes;
    Before.Count = E.Count;
    Before.Bytes = E.Bytes;
    if (Before.HasLostLabels)
      New.Totals.Labels = {};
    if (Map.HasLabels && New.Description.Kind != abi::Finding::Untracked)
      Before.HasLostLabels = !clearLabelsAndRange(A, Index, E);
  }
  return true;
}

/// Clears an event's labels and addresses, so that they are not attributed to
/// later occurrences, or to the next secret that gets the same label. Returns
/// false if the event has changed since it was \p Read, in which case newer
/// labels may have been cleared too.
///
/// The service kernel could do this atomically, but would have to wait for room
/// on a device that may be full of running kernels.
bool EventReader::clearLabelsAndRange(const Array &A, uint64_t Index,
                                      const abi::Event &Read) {
  uint64_t Address = A.Facts.Events + (Index * sizeof(abi::Event));
  abi::Event Now{};
  ModuleMemory Memory{Vendor, A.Context};
  return Memory.write(Address + offsetof(abi::Event, Labels), &Now.Labels,
                      sizeof Now.Labels) &&
         Memory.write(Address + offsetof(abi::Event, InvertedLeast), &Now,
                      sizeof Now.InvertedLeast + sizeof Now.Greatest) &&
         Memory.read(&Now, Address, sizeof Now) && Now.Count == Read.Count &&
         Now.Bytes == Read.Bytes;
}

} // namespace gputaint
