//===- DeviceMap.cpp - The taint map in device memory ---------------------===//

#include "runtime/host/DeviceMap.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gputaint {

namespace {

/// An allocation has a record for each of its two addresses.
constexpr uint64_t RecordBytes = 2 * sizeof(abi::Region), RecordsPerSlab = 256;

uint64_t bitmapBytes(const Allocation &A) {
  return abi::wordOffset(A.Begin + A.Size - 1) - abi::wordOffset(A.Begin) +
         sizeof(uint32_t);
}

abi::Region vacant() {
  abi::Region R{};
  R.Begin = abi::Region::Vacant;
  return R;
}

abi::Region aliasRecord(const Allocation &A) {
  if (!A.Alias)
    return vacant();
  abi::Region R = A.Record;
  uint64_t Shift = abi::wordOffset(A.Begin) - abi::wordOffset(A.Alias);
  R.Begin = A.Alias;
  R.Shadow += Shift;
  R.Guarded += R.Guarded ? Shift : 0;
  return R;
}

} // namespace

std::unique_ptr<DeviceMap> DeviceMap::create(Driver &Device, bool Withholds) {
  static_assert(offsetof(abi::Runtime, Directory) == 0);
  uint32_t Pools = Device.processorCount() * abi::PoolsPerProcessor;
  uint64_t Zeroed = sizeof(abi::Runtime) + (Pools * sizeof(uint64_t));
  uint64_t Root = Device.allocate(
      Zeroed + (uint64_t(Pools) * abi::ChunksPerPool * abi::ScratchChunkBytes));
  uint32_t *Doorbell = Root ? Device.allocateMappedWord() : nullptr;
  auto Set = [&](size_t Offset, auto Value) {
    return Device.write(Root + Offset, &Value, sizeof Value);
  };
  if (Doorbell && Device.fill(Root, 0, Zeroed) &&
      Set(offsetof(abi::Runtime, Doorbell), Device.mappedAddress(Doorbell)) &&
      Set(offsetof(abi::Runtime, ScratchTaken), Root + sizeof(abi::Runtime)) &&
      Set(offsetof(abi::Runtime, Scratch), Root + Zeroed) &&
      Set(offsetof(abi::Runtime, ScratchPools), Pools) &&
      Set(offsetof(abi::Runtime, Withholds), uint64_t(Withholds))) {
    *Doorbell = 0;
    return std::unique_ptr<DeviceMap>(
        new DeviceMap(Device, Root, Doorbell, Withholds));
  }
  if (Root)
    Device.release(Root);
  return nullptr;
}

bool DeviceMap::attach(Allocation &A) {
  // Two addresses can share a bitmap only if they fall on the same bit.
  if (A.Alias && (A.Alias - A.Begin) % abi::BytesPerWord != 0)
    return false;
  A.TaintedByHost |= A.Storage || A.Declared;
  if ((A.Storage || addBitmap(A)) && addRecords(A) &&
      Regions.assign(A.Begin, A.Size, A.Records) &&
      (!A.Alias ||
       Regions.assign(A.Alias, A.Size, A.Records + sizeof(abi::Region))))
    return true;
  for (uint64_t Memory : detach(A))
    Device.release(Memory);
  return false;
}

bool DeviceMap::addBitmap(Allocation &A) {
  A.Storage = Device.allocate(bitmapBytes(A), A.Owner);
  if (!A.Storage)
    return false;
  A.Record = {};
  A.Record.Begin = A.Begin;
  A.Record.Size = A.Size;
  A.Record.Node = A.Node;
  A.Record.StaysSecret = A.Declared != 0;
  // Managed memory is where a program works, so zeros there would break it.
  A.Record.Withholds = Withholds && A.isOnHost();
  A.Record.Shadow = A.Storage - abi::wordOffset(A.Begin);
  if (A.isOnHost() || A.Kind == Allocation::Managed)
    A.Record.Guard = uint64_t(abi::Finding::LeakToMapped);
  return Device.fill(A.Storage, A.Declared ? 0xff : 0, bitmapBytes(A));
}

bool DeviceMap::addRecords(Allocation &A) {
  if (SpareRecords.empty()) {
    uint64_t Slab = Device.allocate(RecordsPerSlab * RecordBytes);
    for (uint64_t I = 0; Slab && I < RecordsPerSlab; ++I)
      SpareRecords.push_back(Slab + (I * RecordBytes));
  }
  if (SpareRecords.empty())
    return false;
  A.Records = SpareRecords.back();
  SpareRecords.pop_back();
  const abi::Region Both[] = {A.Record, aliasRecord(A)};
  return Device.write(A.Records, Both, RecordBytes);
}

std::vector<uint64_t> DeviceMap::detach(Allocation &A) {
  if (!A.Storage)
    return {};
  Regions.assign(A.Begin, A.Size, 0);
  if (A.Alias)
    Regions.assign(A.Alias, A.Size, 0);
  if (const abi::Region Both[] = {vacant(), vacant()};
      A.Records && Device.write(A.Records, Both, RecordBytes))
    SpareRecords.push_back(A.Records);
  std::vector Memory{A.Storage, A.GuardStorage};
  A.Storage = A.GuardStorage = A.Records = 0;
  std::erase(Memory, 0);
  return Memory;
}

std::optional<LinkedUnit> DeviceMap::link(uint64_t Link, int Ordinal) {
  abi::ModuleLink Contents{};
  if (!Link || !Device.read(&Contents, Link, sizeof Contents) ||
      Contents.Version != abi::Version)
    return std::nullopt;
  std::vector<abi::Variable> Variables(Contents.VariableCount);
  if ((!Variables.empty() &&
       !Device.read(Variables.data(), Contents.Variables,
                    Variables.size() * sizeof(abi::Variable))) ||
      (Contents.Runtime && Contents.Hints &&
       !Device.fill(Contents.Hints, 0,
                    Contents.HintCount * sizeof(uint64_t))) ||
      !Device.write(Link + offsetof(abi::ModuleLink, Runtime), &Root,
                    sizeof Root))
    return std::nullopt;
  uint64_t State = uint64_t(Ordinal) << 25;
  if (!Announced)
    IdleLinks[Link] = State;
  if (!setState(Link, Announced ? State : State | abi::IsIdle))
    return std::nullopt;
  return LinkedUnit{std::move(Variables),
                    Contents.Kernels ? readString(Contents.Kernels) : "",
                    Contents.Padded ? readString(Contents.Padded) : "",
                    Contents.HasSecrets != 0, Contents.UsesHeap != 0};
}

bool DeviceMap::setState(uint64_t Link, uint64_t State) {
  return Device.write(Link + offsetof(abi::ModuleLink, State), &State,
                      sizeof State);
}

bool DeviceMap::announceSecrets() {
  uint32_t Yes = 1;
  Announced = true;
  return std::ranges::all_of(
             std::exchange(IdleLinks, {}),
             [&](auto Each) { return setState(Each.first, Each.second); }) &&
         Device.write(Root + offsetof(abi::Runtime, SecretsLive), &Yes,
                      sizeof Yes);
}

bool DeviceMap::addHeap(NodeId Node, bool Erases) {
  uint64_t Count =
      std::bit_ceil((Device.heapSize() / abi::HeapPage::Bytes) + 12);
  Heap = Device.allocate(Count * sizeof(abi::HeapPage));
  bool Done = Heap && Device.fill(Heap, 0, Count * sizeof(abi::HeapPage));
  abi::Region Unused{};
  Unused.Node = Node;
  for (uint64_t I = 0; Done && I < Count; ++I)
    Done = Device.write(Heap + (I * sizeof(abi::HeapPage)), &Unused,
                        sizeof Unused);
  HeapPages = Done ? Count : 0;
  const uint64_t Fields[] = {Heap, HeapPages, Erases};
  return Done && Device.write(Root + offsetof(abi::Runtime, Heap), Fields,
                              sizeof Fields);
}

std::optional<std::vector<abi::Region>> DeviceMap::heapPages() {
  std::vector<abi::Region> Taken;
  for (uint64_t I = 0; I < HeapPages; ++I) {
    uint64_t Entry = Heap + (I * sizeof(abi::HeapPage));
    abi::Region R{};
    if (!Device.read(&R, Entry, sizeof R))
      return std::nullopt;
    R.Size = abi::HeapPage::Bytes;
    R.Shadow =
        Entry + offsetof(abi::HeapPage, Taint) - abi::wordOffset(R.Begin);
    if (R.Begin)
      Taken.push_back(R);
  }
  return Taken;
}

/// A destroyed object's entry stays until its slot is needed, since a kernel
/// that uses it may still be queued.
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
  Device.write(Root + offsetof(abi::Runtime, Images) +
                   ((Chosen - Images.data()) * sizeof(abi::Image)),
               &*Layout, sizeof(abi::Image));
}

std::optional<Bits> DeviceMap::readBits(uint64_t Bitmap, uint64_t Address,
                                        uint64_t Size) {
  uint64_t Skipped = Address % abi::BytesPerWord;
  Bits Whole(Skipped + Size);
  if (!Device.read(Whole.words(), Bitmap + abi::wordOffset(Address),
                   abi::wordsFor(Whole.size()) * sizeof(uint32_t)))
    return std::nullopt;
  if (Skipped != 0 || Size % abi::BytesPerWord != 0)
    return Whole.slice(Skipped, Size);
  return Whole;
}

bool DeviceMap::wasNeverTainted(const Allocation &A) {
  abi::Region Both[2];
  return A.Records && !A.TaintedByHost &&
         Device.read(Both, A.Records, RecordBytes) &&
         std::ranges::all_of(Both, [](const abi::Region &R) {
           return std::ranges::max(R.Writes.Launches) == 0;
         });
}

std::optional<Bits> DeviceMap::readTaint(const Location &At, uint64_t Size) {
  return readBits(At.In->Record.Shadow, At.address(), Size);
}

std::optional<Bits> DeviceMap::readGuard(const Location &At, uint64_t Size) {
  const abi::Region &R = At.In->Record;
  return R.Guarded ? readBits(R.Guarded, At.address(), Size)
                   : Bits(Size, R.Guard != 0);
}

abi::Request DeviceMap::request(abi::Request::OpTy Op, const Location &At,
                                uint64_t Width, uint64_t Rows,
                                uint64_t Pitch) const {
  At.In->TaintedByHost |= Op != abi::Request::Clear;
  abi::Request Work{};
  Work.Op = Op;
  Work.To = {At.In->Record.Shadow, At.address(), Pitch};
  Work.Width = Width;
  Work.Rows = Rows;
  Work.Runtime = Root;
  return Work;
}

bool DeviceMap::serveNow(const abi::Request &Work) {
  Stream Own = Device.ownStream(Work.To.Address);
  return Device.serve(Work, Own) && Device.synchronize(Own);
}

bool DeviceMap::setGuard(const Location &At, uint64_t Size, bool Guarded) {
  Allocation &A = *At.In;
  bool WasGuarded = A.Record.Guard != 0;
  if (!A.GuardStorage) {
    if (Guarded == WasGuarded)
      return true;
    A.GuardStorage = Device.allocate(bitmapBytes(A), A.Owner);
    if (!A.GuardStorage ||
        !Device.fill(A.GuardStorage, WasGuarded ? 0xff : 0, bitmapBytes(A)))
      return false;
    A.Record.Guarded = A.GuardStorage - abi::wordOffset(A.Begin);
    // The records are written anew, without their logs.
    A.TaintedByHost = true;
    if (!WasGuarded) {
      A.Record.Guard = uint64_t(abi::Finding::LeakToSink);
      A.Record.Withholds = Withholds;
    }
    if (!writeGuard(A))
      return false;
  }
  abi::Request Work =
      request(Guarded ? abi::Request::Set : abi::Request::Clear, At, Size);
  Work.To.Bitmap = A.Record.Guarded;
  return serveNow(Work);
}

bool DeviceMap::writeGuard(const Allocation &A) {
  uint64_t To = A.Records;
  for (const abi::Region &R : {A.Record, aliasRecord(A)}) {
    constexpr size_t First = offsetof(abi::Region, Guarded);
    if (!Device.write(To + First, reinterpret_cast<const char *>(&R) + First,
                      sizeof R - First))
      return false;
    To += sizeof R;
  }
  return true;
}

uint64_t DeviceMap::takeStaging() {
  if (Staging.empty())
    return Device.allocate(StagingBytes);
  uint64_t Buffer = Staging.back();
  Staging.pop_back();
  return Buffer;
}

} // namespace gputaint
