//===- Erasure.cpp - Zeroes global memory as it goes away -----------------===//
//
// Memory goes away at a free, when its module is unloaded, at a device reset,
// and at exit. If the taint is known, what holds no secret is left alone.
// Anything else is zeroed whole: zeros in place of the secret bytes only would
// show the next owner where they were, and a secret may have chosen that place.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gputaint {

void Tracker::linkForErasure(Module &M, int Ordinal) {
  if (M.OnlyOn.value_or(Ordinal) != Ordinal || Finished)
    return;
  for (Instance &I = M.On[Ordinal]; I.ErasureLinked < M.ErasureLinks.size();
       ++I.ErasureLinked) {
    uint64_t Link = addressOfLink(M, M.ErasureLinks[I.ErasureLinked], Ordinal);
    std::optional Unit = readUnit(Device, Link);
    // The module has no code for this device, or is still being loaded.
    if (!Unit)
      return;
    addUnit(M, Ordinal, *Unit);
    // A module that was built to track has no fields for this.
    if (Unit->Facts.UsesHeap && !Unit->Facts.IsTracked)
      I.HeapUsers.try_emplace(Link, false);
  }
}

/// Reading a link makes the vendor load its module, so this leaves out the
/// modules that have neither run a kernel nor registered a variable.
void Tracker::findVariablesToErase() {
  for (int Ordinal : Device.opened())
    for (auto &[Handle, M] : Modules)
      if (M.OnlyOn || !M.VariableKeys.empty())
        linkForErasure(M, Ordinal);
}

abi::HeapPool::ErasesTy Tracker::heapErasure() const {
  if (erasesWhole())
    return abi::HeapPool::All;
  return erasing() ? abi::HeapPool::WithSecrets : abi::HeapPool::None;
}

/// Tracked code may free a block that other code has allocated, and the
/// reverse, so they share the map's records if there are any.
void Tracker::prepareHeapErasure(Module &M, int Ordinal) {
  for (auto &[Link, IsTold] : M.On[Ordinal].HeapUsers) {
    if (std::exchange(IsTold, true))
      continue;
    HeapRecords Records = Map ? Map->heapRecords() : HeapRecords();
    if (!Records.Count && !OwnHeapRecords.contains(Ordinal))
      OwnHeapRecords[Ordinal] = HeapRecords::allocate(Device, Ordinal, 1);
    if (!Records.Count)
      Records = OwnHeapRecords[Ordinal];
    // With no records, the kernels say that they have missed a block.
    const uint64_t Fields[] = {Records.Address, Records.Count};
    Device.write(Link + offsetof(abi::ErasureLink, HeapPages), Fields,
                 sizeof Fields);
  }
}

void Tracker::checkHeapErasure(const Instance &I) {
  for (auto [Link, IsTold] : I.HeapUsers)
    if (uint64_t Missed = 0;
        Device.read(&Missed, Link + offsetof(abi::ErasureLink, MissedBlock),
                    sizeof Missed) &&
        Missed)
      reportEraseFailure("there was no room to note a block of the device "
                         "heap, so it was left as it is");
}

void Tracker::zeroHeap(HeapRecords Records, bool DeviceWorks) {
  abi::Request Work{};
  Work.Op = abi::Request::ZeroHeap;
  Work.To.Address = Records.Address;
  Work.Rows = Records.Count;
  // A thread takes one word of marks at a time, as it does a word of taint.
  Work.Width = uint64_t(abi::HeapPage::Words) * abi::BytesPerWord;
  if (Records.Count == 0)
    return;
  Stream Own = Device.ownStream(Records.Address);
  if (!DeviceWorks || !Device.serve(Work, Own) || !Device.synchronize(Own))
    reportEraseFailure("the device has failed, so its heap was left as it is");
}

/// The blocks that are still allocated count as one allocation.
void Tracker::settleHeap(bool DeviceWorks) {
  if (!Secrets.HeapNode || !Map)
    return;
  uint64_t ErasedBefore = Results.ErasedBytes;
  std::optional Ranges = DeviceWorks ? Map->heapRanges() : std::nullopt;
  // If they cannot be read, one stands for all.
  for (auto [Begin, End] :
       Ranges.value_or(std::vector{ByteRange{0, abi::PageBytes}})) {
    auto A = std::make_shared<Allocation>();
    A->Kind = Allocation::Heap;
    A->Name = A->Label = "the device heap";
    A->Node = Secrets.HeapNode;
    A->Begin = Begin;
    A->Size = End - Begin;
    A->IsOnMap = Ranges.has_value();
    if (SecretsLive)
      settle(A, DeviceWorks, std::nullopt);
  }
  if (erasesWhole() || Results.ErasedBytes != ErasedBefore)
    zeroHeap(Map->heapRecords(), DeviceWorks);
}

/// Records what \p A holds as it goes away, and erases that or reports it.
bool Tracker::settle(const std::shared_ptr<Allocation> &A, bool DeviceWorks,
                     std::optional<StackDepot::Id> FreedAt) {
  AllocationSummary Summary;
  Summary.Size = A->Size;
  Summary.MadeAt = A->MadeAt;
  std::optional<uint64_t> SecretBytes = 0;
  if (tracking() && SecretsLive)
    SecretBytes = DeviceWorks && Map && A->IsOnMap
                      ? settleTaint(A, FreedAt.value_or(A->MadeAt), Summary)
                      : std::nullopt;
  bool Erases = erasing() && A->Kind != Allocation::Registered;
  bool Settled = SecretBytes.has_value();
  if (Erases && A->Kind == Allocation::Heap) {
    // The range also holds the vendor's own data, so settleHeap() zeroes it.
    Summary.Erased = SecretBytes.value_or(0);
  } else if (Erases && (erasesWhole() || SecretBytes != 0)) {
    Settled = DeviceWorks && zeroAll({A, 0}, A->Size);
    if (Settled)
      Summary.Erased = erasesWhole() ? A->Size : SecretBytes.value_or(A->Size);
  }
  // With the map out of reach, whatever a kernel could have written is suspect.
  if (!Settled &&
      (!tracking() || Results.Launches != 0 || Graph.isReached(A->Node))) {
    Finding F;
    F.Kind = Erases ? abi::Finding::EraseFailed : abi::Finding::Untracked;
    F.Reason = "the device has failed, so memory that may hold secrets was "
               "left as it is";
    F.Notes.push_back("the first is " + describe(*A));
    if (FreedAt)
      F.Frames = Stacks.read(*FreedAt);
    report(std::move(F), {Secrets.ofAllSources()});
  }
  Results.ErasedBytes += Summary.Erased;
  if (A->isIndexed())
    Results.addAllocation(A->Index, std::move(Summary));
  return SecretBytes == 0;
}

std::optional<uint64_t>
Tracker::settleTaint(const std::shared_ptr<Allocation> &A, StackDepot::Id Place,
                     AllocationSummary &Summary) {
  if (isKnownClean(*A))
    return 0;
  std::optional Part = Map->findTaint(*A);
  if (!Part)
    return std::nullopt;
  Location From{A, Part->Begin};
  std::optional<Bits> Taint = Map->readTaint(From, Part->End - Part->Begin);
  if (!Taint)
    return std::nullopt;
  auto InAllocation = [&](ByteRange R) {
    return ByteRange{From.Offset + R.Begin, From.Offset + R.End};
  };
  uint64_t Count = Taint->count();
  if (Count == 0)
    return 0;
  if (!Settings.Report.empty())
    std::ranges::transform(Taint->ranges(), std::back_inserter(Summary.Tainted),
                           InAllocation);

  if (A->Kind == Allocation::Registered) {
    HostTaint.add(A->hostAddress() + From.Offset, *Taint);
  } else if (!erasing()) {
    Finding F;
    F.Kind = abi::Finding::Residue;
    F.Bytes = Count;
    F.Range = extent(*A, InAllocation(Taint->hull()), false);
    F.Frames = A->Kind == Allocation::Symbol || A->Kind == Allocation::Heap
                   ? Stack{{demangled(A->Name), "(device variable)", 0}}
                   : Stacks.read(Place);
    report(std::move(F), A->Kind == Allocation::Heap
                             ? Cause{Secrets.ofEverything()}
                             : causeIn(From.rangeOnMap(0).Begin, *Taint));
  }
  return Count;
}

bool Tracker::zeroAll(const Location &At, uint64_t Size) {
  if (At.In->Kind == Allocation::Array)
    return Device.zeroArray(At.In->Begin);
  if (!At.In->isOnHost())
    return Device.fill(At.address(), 0, Size);
  explicit_bzero(reinterpret_cast<void *>(At.In->hostAddress() + At.Offset),
                 Size);
  return true;
}

void Tracker::reportEraseFailure(const std::string &Reason) {
  Finding F;
  F.Kind = erasing() ? abi::Finding::EraseFailed : abi::Finding::Residue;
  F.Reason = Reason;
  F.Frames = Stacks.read(Stacks.capture());
  report(std::move(F), {Secrets.ofAllSources()});
}

void Tracker::eraseFailed(const char *Reason) {
  Lock Held(Mutex);
  reportEraseFailure(Reason);
}

} // namespace gputaint
