//===- Parts.cpp - The ranges that pools have handed out ------------------===//

#include "runtime/host/Parts.h"

#include <cassert>
#include <utility>

namespace gputaint {

namespace {

bool holds(const Part &P, ByteRange Range) {
  return P.Begin <= Range.Begin && Range.End <= P.Begin + P.Size;
}

PartList overlapping(const decltype(Part::Inner) &Among, ByteRange Range) {
  PartList Found;
  auto Each = Among.upper_bound(Range.Begin);
  if (Each != Among.begin())
    --Each;
  for (; Each != Among.end() && Each->first < Range.End; ++Each)
    if (Range.Begin < Each->second->rangeOnMap().End)
      Found.push_back(Each->second);
  return Found;
}

} // namespace

GuardList listGuards(const Guards &All, ByteRange Range) {
  GuardList List;
  All.forEach(Range,
              [&](ByteRange Run, Guard Of) { List.emplace_back(Run, Of); });
  return List;
}

void Part::forEach(const std::function<void(Part &)> &Visit) {
  Visit(*this);
  for (const auto &[Address, Each] : Inner)
    Each->forEach(Visit);
}

void Parts::forEach(const std::function<void(Part &)> &Visit) const {
  for (const auto &[Address, Each] : Outermost)
    Each->forEach(Visit);
}

template <typename Fn>
void Parts::forEachHolder(ByteRange Range, Fn Visit) const {
  for (const Level *Among = &Outermost;;) {
    auto After = Among->upper_bound(Range.Begin);
    if (After == Among->begin() || !holds(*std::prev(After)->second, Range))
      return;
    Visit(std::prev(After)->second);
    Among = &std::prev(After)->second->Inner;
  }
}

Parts::Room Parts::roomFor(ByteRange Range) const {
  Room Found;
  forEachHolder(Range, [&](const std::shared_ptr<Part> &Each) {
    if (Each->rangeOnMap() != Range)
      Found.Outer = Each;
  });
  Found.Overlapped =
      overlapping(Found.Outer ? Found.Outer->Inner : Outermost, Range);
  return Found;
}

void Parts::add(const std::shared_ptr<Part> &New) {
  auto [Outer, Overlapped] = roomFor(New->rangeOnMap());
  assert(Overlapped.empty() && "its room is not free");
  New->Depth = Outer ? Outer->Depth + 1 : 0;
  if (Outer && Outer->Begin == New->Begin)
    Outer->HasSharedStart = true;
  (Outer ? Outer->Inner : Outermost)[New->Begin] = New;
}

void Parts::end(const std::shared_ptr<Part> &Old, Part::Moment Now) {
  assert(Old->isLive() && "a part ends once");
  std::shared_ptr Outer = roomFor(Old->rangeOnMap()).Outer;
  remember(Old, Now);
  (Outer ? Outer->Inner : Outermost).erase(Old->Begin);
}

void Parts::remember(const std::shared_ptr<Part> &Old, Part::Moment Now) {
  for (const auto &[Address, Each] : std::exchange(Old->Inner, {}))
    remember(Each, Now);
  Old->Ended = Now;
  Former.push_front(Old);
  if (Former.size() > MaxRemembered)
    Former.pop_back();
}

std::shared_ptr<Part> Parts::startingAt(uint64_t Address) const {
  std::shared_ptr Found = holding({Address, Address + 1});
  return Found && Found->Begin == Address ? Found : nullptr;
}

std::shared_ptr<Part> Parts::holding(ByteRange Range) const {
  std::shared_ptr<Part> Found;
  forEachHolder(Range,
                [&](const std::shared_ptr<Part> &Each) { Found = Each; });
  return Found;
}

std::shared_ptr<Part> Parts::heldAt(ByteRange Range, Part::Clock Which,
                                    uint64_t Time) const {
  std::shared_ptr<Part> Found;
  auto Consider = [&](const std::shared_ptr<Part> &Each) {
    if (holds(*Each, Range) && Each->wasLiveAt(Which, Time) &&
        (!Found || Each->Depth > Found->Depth))
      Found = Each;
  };
  forEachHolder(Range, Consider);
  for (auto Each = Former.begin();
       Each != Former.end() && Time <= (*Each)->Ended.*Which; ++Each)
    Consider(*Each);
  return Found;
}

PartList Parts::outermostIn(ByteRange Range) const {
  return overlapping(Outermost, Range);
}

} // namespace gputaint
