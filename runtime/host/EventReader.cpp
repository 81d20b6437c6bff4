//===- EventReader.cpp - Reads the findings that the device made ----------===//

#include "runtime/host/EventReader.h"

#include <atomic>

namespace gputaint {

EventReader::Doorbell EventReader::takeDoorbell() {
  constexpr uint64_t WordsAtOnce = 1024;
  if (SpareDoorbells.empty())
    if (uint32_t *Words = Device.allocateMappedWords(WordsAtOnce)) {
      uint64_t Mapped = Device.mappedAddress(Words);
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

uint64_t EventReader::watch(uint64_t Key, const abi::ModuleFacts &Facts) {
  if (!Arrays.contains(Key)) {
    Doorbell Bell = takeDoorbell();
    if (!Bell.OnHost)
      return 0;
    Arrays[Key].Bell = Bell;
  }
  Arrays[Key].Facts = Facts;
  return Arrays[Key].Bell.OnDevice;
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
    bool HasRung = Bell.load() != 0 && Bell.exchange(0) != 0;
    if ((HasRung || !A.Happened.empty()) &&
        !readArray(Key, A, HasRung, IsFinal, New))
      Lost |= HasRung;
  }
  return New;
}

bool EventReader::readArray(uint64_t Key, Array &A, bool HasRung, bool IsFinal,
                            std::vector<Occurrence> &Out) {
  bool ReadsAll = HasRung || IsFinal;
  uint64_t First = ReadsAll ? 0 : A.Happened.begin()->first,
           End = ReadsAll ? A.Facts.EventCount : A.Happened.rbegin()->first + 1;
  std::vector<abi::Event> Events(End - First);
  if (!Device.read(Events.data(), A.Facts.Events + (First * sizeof(abi::Event)),
                   Events.size() * sizeof(abi::Event)))
    return false;
  for (uint64_t Index = First; Index < End; ++Index) {
    const abi::Event &E = Events[Index - First];
    if (E.Count == 0)
      continue;
    Seen &Before = A.Happened[Index];
    if (!Before.Description) {
      abi::EventSite Read{};
      if (A.Facts.EventSites &&
          !Device.read(&Read, A.Facts.EventSites + (Index * sizeof Read),
                       sizeof Read))
        return false;
      Before.Description = Read;
    }
    // A running thread may be halfway through an event. It rings when it is
    // done.
    bool MayBeUnfinished =
        !IsFinal && !E.HasThread &&
        (E.Bytes != 0 || Before.Description->Kind > abi::Finding::Untracked);
    if (MayBeUnfinished || (E.Count == Before.Count && E.Bytes == Before.Bytes))
      continue;
    Out.push_back({Key, Index, E, E.Count - Before.Count,
                   E.Bytes - Before.Bytes, *Before.Description,
                   A.Facts.Sites + Before.Description->Site});
    Before.Count = E.Count;
    Before.Bytes = E.Bytes;
  }
  return true;
}

} // namespace gputaint
