//===- DeviceMap.cpp - The taint map in device memory ---------------------===//
//
// Apart from the tables and the pages' shadows, the map has one allocation for
// the guard patterns, and one, at Root, for everything else:
//
//    +--------------+----------------------+----------------+---------------+
//    | abi::Runtime | the service kernel's | which scratch  | scratch pools |
//    |              | events               | is taken       |               |
//    +--------------+----------------------+----------------+---------------+
//    0              EventsOffset           EventsEnd
//
//===----------------------------------------------------------------------===//

#include "runtime/host/DeviceMap.h"

#include "common/abi/OnChip.h"

#include <utility>

namespace gputaint {

namespace {

/// The service kernel's events follow the abi::Runtime.
constexpr uint64_t EventsOffset =
    (sizeof(abi::Runtime) + alignof(abi::Event) - 1) / alignof(abi::Event) *
    alignof(abi::Event);
constexpr uint64_t EventsEnd =
    EventsOffset + (DeviceMap::CopyEvents * sizeof(abi::Event));

/// gputaint_forbid() and gputaint_allow() leave this many guard patterns free,
/// so that new allocations still get patterns for their ends.
constexpr uint32_t PatternsForAllocations = 512;

} // namespace

std::unique_ptr<DeviceMap>
DeviceMap::create(VendorApi &Vendor, abi::Layout Layout, bool Withholds) {
  std::unique_ptr<DeviceMap> Map(new DeviceMap(Vendor, Layout, Withholds));
  if (Map->allocateRoot() && Map->publish())
    return Map;
  // Give back what was allocated, since the program may free some memory and
  // try again.
  for (uint64_t Block : {Map->Root, Map->Patterns, Map->Pages.unknownTable()})
    if (Block)
      Vendor.discard(Block);
  return nullptr;
}

bool DeviceMap::allocateRoot() {
  uint64_t Alignment = abi::scratchChunkBytes(Map);
  uint32_t Pools = Vendor.processorCount() * abi::PoolsPerProcessor;
  uint64_t Zeroed = (EventsEnd + (Pools * sizeof(uint64_t)) + Alignment - 1) /
                    Alignment * Alignment,
           PatternBytes =
               abi::AllowedLabelsOffset +
               (Map.HasLabels ? abi::GuardPatterns * sizeof(abi::AllowedLabels)
                              : 0),
           ScratchBytes = uint64_t(Pools) * abi::ChunksPerPool *
                          abi::scratchChunkBytes(Map);
  Home = Vendor.members().front();
  // The scratch pools hold shadows of shared arrays. An access that misses its
  // array may read this far past the last pool.
  uint64_t Slack =
      abi::shadowBytesFor(Map, abi::MaxSpan) + abi::ShadowAlignment;
  Root = Vendor.allocate(Zeroed + ScratchBytes + Slack);
  Patterns = Root ? Vendor.allocate(PatternBytes) : 0;
  if (!Patterns || !Pages.allocateTables())
    return false;

  abi::ModuleFacts Service{};
  Service.Events = Root + EventsOffset;
  Service.EventCount = CopyEvents;
  CopyDoorbell = Events.watch(CopyKey, Service, Home);
  auto Set = [&](size_t Offset, auto Value) {
    return Vendor.write(Root + Offset, &Value, sizeof Value);
  };
  return CopyDoorbell && Vendor.fill(Root, 0, Zeroed) &&
         Set(offsetof(abi::Runtime, GuardPatterns), Patterns) &&
         Set(offsetof(abi::Runtime, ScratchTaken), Root + EventsEnd) &&
         Set(offsetof(abi::Runtime, Scratch), Root + Zeroed) &&
         Set(offsetof(abi::Runtime, ScratchPools), Pools);
}

bool DeviceMap::publish() {
  return Links.publish(
      {Root, Patterns, Stale, Withholds, IsActive, Pages.tables()});
}

bool DeviceMap::setStale(uint32_t Word) {
  Stale = Word;
  return update() && publish();
}

bool DeviceMap::writePatterns() {
  std::set<uint32_t> &New = ByteGuards.NewPatterns;
  if (New.empty())
    return true;
  auto Write = [&](uint64_t Address, auto Table) {
    auto Part = Table.subspan(*New.begin(), *New.rbegin() + 1 - *New.begin());
    return Vendor.write(Address + (*New.begin() * sizeof Table.front()),
                        Part.data(), Part.size_bytes());
  };
  if (!Write(Patterns, ByteGuards.patterns()) ||
      (Map.HasLabels &&
       !Write(Patterns + abi::AllowedLabelsOffset, ByteGuards.allowedLabels())))
    return false;
  New.clear();
  return true;
}

bool DeviceMap::update() {
  if (!IsRead || (!Pages.isBehind() && ByteGuards.NewPatterns.empty()))
    return true;
  bool HasNewTables = Pages.hasNewTables();
  return writePatterns() && Pages.flush() &&
         (!HasNewTables ||
          (Vendor.write(Root + offsetof(abi::Runtime, Tables),
                        Pages.tables().data(), sizeof(TableList)) &&
           publish()));
}

bool DeviceMap::activate() {
  IsRead = IsActive = true;
  return update() && publish();
}

bool DeviceMap::leaveDevice(int Ordinal) {
  if (!Pages.evacuate(Ordinal, Vendor.members().front()))
    return false;
  Shadows.forget(Ordinal);
  return (Ordinal != Home || moveRoot()) && update() && publish();
}

/// Allocates the root anew on the first member, because the device that held it
/// is being reset. The table of textures and the service kernel's events are
/// copied over. The heap's records are not, since the heap goes with the
/// device.
bool DeviceMap::moveRoot() {
  constexpr uint64_t Kept = offsetof(abi::Runtime, Images);
  std::vector<char> Contents(EventsEnd - Kept);
  std::optional Doorbells = Events.replaceDoorbells();
  if (!Doorbells ||
      !Vendor.read(Contents.data(), Root + Kept, Contents.size()) ||
      !allocateRoot() ||
      !Vendor.write(Root + Kept, Contents.data(), Contents.size()))
    return false;
  Heap = {};
  Staging.clear();
  ByteGuards.NewPatterns = {0, uint32_t(ByteGuards.patterns().size() - 1)};
  Doorbells->erase(CopyKey);
  return std::ranges::all_of(*Doorbells, [&](auto Each) {
    return Links.setDoorbell(Each.first, Each.second);
  });
}

Guard DeviceMap::guardOf(const Allocation &A, bool Guarded,
                         abi::LabelSet Allowed) const {
  bool IsSecret = A.DeclaredSource != 0;
  if (!Guarded)
    return {.StaySecret = IsSecret};
  if (Allowed == abi::EveryLabel && !ChecksAllEight)
    return {.StaySecret = IsSecret, .Allowed = Allowed};
  // Kernels compute in managed memory, so zeros there would change the
  // program's results. Leaks to it are reported but never withheld.
  if (A.Kind == Allocation::Managed)
    return {
        .Reported = true, .Kind = abi::GuardKind::Managed, .Allowed = Allowed};
  return {true,
          Withholds,
          Withholds,
          IsSecret,
          A.isOnHost() ? abi::GuardKind::Pinned : abi::GuardKind::Forbidden,
          Allowed};
}

abi::LabelSet DeviceMap::declaredLabel(const Allocation &A) const {
  if (!A.DeclaredSource)
    return 0;
  auto Found = DeclaredLabels.find(A.DeclaredSource);
  return Found == DeclaredLabels.end() ? abi::EveryLabel : Found->second;
}

DeviceMap::Outcome DeviceMap::attach(Allocation &A) {
  ByteRange Range = A.rangeOnMap();
  if (Range.End > uint64_t(1) << abi::AddressBits || Range.End < Range.Begin)
    return Outcome::OutOfRange;
  if (!ByteGuards.hasRoomFor(Range))
    return Outcome::NoPatterns;
  // Pinned memory can belong to a context that is not a member. Its shadow then
  // goes on the map's home device.
  std::vector Members = Vendor.members();
  int ShadowDevice = std::ranges::count(Members, A.Owner) ? A.Owner : Home;
  if (!Pages.add(Range, ShadowDevice)) {
    Shadows.trim();
    return Outcome::NoMemory;
  }
  A.IsOnMap = true;
  A.HasGuards = A.isOnHost() || A.Kind == Allocation::Managed;
  ByteGuards.assign(Range, guardOf(A, A.HasGuards));
  Owners.assign(Range, &A);
  if (!A.DeclaredSource)
    return Outcome::Done;
  abi::Request Work =
      request(abi::Request::Set, Location::borrowing(A), A.Size);
  Work.Labels = declaredLabel(A);
  return update() && Vendor.serveNow(Work, ShadowDevice) ? Outcome::Done
                                                         : Outcome::NoMemory;
}

std::vector<abi::Request> DeviceMap::cleanEnds(Allocation &A) {
  ByteRange Range = A.rangeOnMap();
  uint64_t Head = std::min(A.Size, -Range.Begin % abi::PageBytes),
           Tail = std::min(A.Size - Head, Range.End % abi::PageBytes);
  std::vector<abi::Request> All;
  for (auto [Offset, Size] :
       {std::pair(uint64_t(0), Head), std::pair(A.Size - Tail, Tail)})
    if (IsRead && A.IsOnMap && Size != 0)
      All.push_back(
          request(abi::Request::Clear, Location::borrowing(A, Offset), Size));
  return All;
}

void DeviceMap::detach(Allocation &A) {
  if (!std::exchange(A.IsOnMap, false))
    return;
  ByteRange Range = A.rangeOnMap();
  std::vector<ByteRange> StillOwned;
  Owners.forEach(Range, [&](ByteRange Part, const Allocation *Owner) {
    if (Owner == &A)
      StillOwned.push_back(Part);
  });
  for (ByteRange Part : StillOwned) {
    ByteGuards.assign(Part, std::nullopt);
    Owners.erase(Part);
  }
  Pages.remove(Range, StillOwned != std::vector{Range});
  Shadows.trim();
}

DeviceMap::Outcome DeviceMap::setGuard(const Location &At, uint64_t Size,
                                       bool Guarded, abi::LabelSet Allowed) {
  if (!Guarded && !At.In->HasGuards)
    return Outcome::Done;
  if (!ByteGuards.hasRoomFor(At.rangeOnMap(Size), PatternsForAllocations))
    return Outcome::NoPatterns;
  At.In->HasGuards = true;
  ByteGuards.assign(At.rangeOnMap(Size), guardOf(*At.In, Guarded, Allowed));
  Pages.guardsChanged(At.rangeOnMap(Size));
  return Outcome::Done;
}

bool DeviceMap::withdraw(abi::LabelSet Label) {
  bool Succeeded = true;
  for (const auto &[Range, Old] : ByteGuards.reserved({0, UINT64_MAX})) {
    abi::LabelSet Allowed =
        (Old.Allowed & Label) == Label ? Old.Allowed & ~Label : Old.Allowed;
    // Adjacent allocations with equal guards form one range, but the new guard
    // depends on the allocation.
    Owners.forEach(Range, [&](ByteRange Part, const Allocation *Owner) {
      if (Guard New = guardOf(*Owner, true, Allowed); New != Old) {
        Succeeded &= ByteGuards.assign(Part, New);
        Pages.guardsChanged(Part);
      }
    });
  }
  return Succeeded;
}

bool DeviceMap::checkAllEight() {
  // withdraw(0) removes no label, but computes each guard again.
  return std::exchange(ChecksAllEight, true) || withdraw(0);
}

std::optional<TaintBitmap> DeviceMap::readTaint(const Location &At,
                                                uint64_t Size) {
  if (!IsRead)
    return TaintBitmap(Size, Map);
  return update() ? Pages.readTaint(At.rangeOnMap(Size)) : std::nullopt;
}

std::optional<ByteRange> DeviceMap::findTaint(const Allocation &A) {
  ByteRange Whole = A.rangeOnMap();
  std::optional Found =
      IsRead && update() ? Pages.trimClean(Whole) : std::nullopt;
  if (!Found)
    return std::nullopt;
  return ByteRange{Found->Begin - Whole.Begin, Found->End - Whole.Begin};
}

std::optional<std::vector<uint32_t>> DeviceMap::readOrigins(ByteRange Range) {
  return IsRead && update() ? Pages.readOrigins(Range) : std::nullopt;
}

bool DeviceMap::link(uint64_t Link, const abi::ModuleFacts &Facts,
                     int Context) {
  uint64_t Doorbell = Events.watch(Link, Facts, Context);
  if (Doorbell)
    Links.add(Link, Context);
  return Doorbell && Links.setDoorbell(Link, Doorbell);
}

void DeviceMap::unlink(uint64_t Link) {
  if (Link == CopyKey)
    return;
  Links.remove(Link);
  Events.forget(Link);
}

/// The device's entry for a destroyed object stays until its slot is needed,
/// since a kernel that uses the object may still be queued.
void DeviceMap::describeImage(uint64_t Key, std::optional<abi::Image> Layout) {
  Images.resize(abi::ImageSlots);
  ImageSlot *Chosen = nullptr;
  for (uint32_t Probe = 0; Probe < abi::ImageSlots; ++Probe) {
    ImageSlot &Slot = Images[abi::imageSlot(Key, Probe)];
    if (Slot.Key == Key || (!Chosen && !Slot.IsLive && Layout))
      Chosen = &Slot;
    if (Slot.Key == Key || !Slot.Key)
      break;
  }
  if (!Chosen)
    return;
  *Chosen = {Key, Layout.has_value()};
  if (!Layout)
    return;
  Layout->Key = Key;
  Vendor.write(Root + offsetof(abi::Runtime, Images) +
                   ((Chosen - Images.data()) * sizeof(abi::Image)),
               &*Layout, sizeof(abi::Image));
}

abi::Request DeviceMap::request(abi::Request::OpTy Op, const Location &At,
                                uint64_t Width, uint64_t Rows, uint64_t Pitch) {
  IsRead = true;
  At.In->TaintedByHost |= Op != abi::Request::Clear;
  abi::Request Work{};
  Work.Op = Op;
  Work.Map = Map;
  if (Op == abi::Request::Set || Op == abi::Request::Spread)
    Work.Labels = abi::EveryLabel;
  Work.To = At.side(Pitch);
  Work.Width = Width;
  Work.Rows = Rows;
  Work.Runtime = Root;
  return Work;
}

abi::Request DeviceMap::adding(abi::LabelSet Labels, const Location &At,
                               uint64_t Width, uint64_t Rows, uint64_t Pitch) {
  abi::Request Work = request(abi::Request::Set, At, Width, Rows, Pitch);
  Work.Labels = Labels;
  Work.OnlyAdds = true;
  return Work;
}

void DeviceMap::addEvent(abi::Request &Work, uint64_t Index) const {
  Work.Event = Root + EventsOffset + (Index * sizeof(abi::Event));
  Work.Doorbell = CopyDoorbell;
}

uint64_t DeviceMap::eventOf(const abi::Request &Work) {
  return (Work.Event - Work.Runtime - EventsOffset) / sizeof(abi::Event);
}

uint64_t DeviceMap::takeStaging() {
  if (Staging.empty())
    return Vendor.allocate(StagingBytes);
  uint64_t Buffer = Staging.back();
  Staging.pop_back();
  return Buffer;
}

} // namespace gputaint
