//===- HeapErasure.cpp - Zeroes the blocks of the device heap -------------===//

#include "runtime/host/Runtime.h"

#include <utility>

namespace gputaint {

namespace {

abi::HeapPool::ErasesTy heapErasure(const Policy &Mode) {
  if (Mode.erasesWhole())
    return abi::HeapPool::All;
  return Mode.erases() ? abi::HeapPool::WithSecrets : abi::HeapPool::None;
}

/// Zeroes the blocks that are noted in \p Records.
void zeroBlocks(Session &S, HeapRecords Records, int Context,
                bool DeviceWorks) {
  if (Records.Count == 0)
    return;
  abi::Request Work{};
  Work.Op = abi::Request::ZeroHeap;
  Work.To.Address = Records.Address;
  Work.Rows = Records.Count;
  // A thread takes one word of marks at a time, as it does a word of taint.
  Work.Width = uint64_t(abi::HeapPage::Words) * abi::BytesPerWord;
  // A context that only erases has not loaded the runtime's kernel yet.
  if (!DeviceWorks ||
      !S.unlocked([&] { return S->Vendor.serveNow(Work, Context); }))
    Erasure::reportFailure(
        S, "the device has failed, so its heap was left as it is");
}

/// The blocks that are still allocated count as one allocation.
void eraseOrReportTrackedHeap(Session &S, bool DeviceWorks) {
  uint64_t ErasedBefore = S->Results.ErasedBytes;
  std::optional Ranges = DeviceWorks ? S->Map->heapRanges() : std::nullopt;
  // If they cannot be read, one stands for all.
  for (ByteRange Part :
       Ranges.value_or(std::vector{ByteRange{0, abi::PageBytes}})) {
    std::shared_ptr A = Erasure::allocationForHeap(S, Part);
    A->IsOnMap = Ranges.has_value();
    if (S->Mode.SecretsLive)
      Erasure::eraseOrReport(S, A, DeviceWorks, StackDepot::None);
  }
  S->Provenances.HeapNode = 0;
  if (S->Mode.erasesWhole() || S->Results.ErasedBytes != ErasedBefore)
    zeroBlocks(S, S->Map->heapRecords(), VendorApi::FirstMember, DeviceWorks);
}

/// Returns the address of an abi::Runtime for tracked code that cannot use the
/// map, or 0. With it that code notes its blocks in \p Records, and zeroes each
/// at its free. All memory is unknown there, and has a bitmap of zeros that is
/// large enough for either layout.
uint64_t runtimeForErasure(VendorApi &Vendor, HeapRecords Records,
                           int Context) {
  constexpr uint64_t Size = abi::TableBytes;
  static_assert(abi::WithLabels.bitmapBytes() <= Size);
  uint64_t Table = allocateAligned(Vendor, (2 * Size) + sizeof(abi::Runtime),
                                   Size, Context)
                       .Begin,
           Bitmap = Table + Size, Root = Bitmap + Size;
  std::vector<uint64_t> Entries(abi::PagesPerTable, Bitmap);
  auto Own = std::make_unique<abi::Runtime>();
  std::ranges::fill(Own->Tables, Table);
  Own->Heap = {Records.Address,
               uint32_t(Records.Count),
               abi::HeapPool::All,
               Table,
               Bitmap,
               0};
  return Table && Records.Count &&
                 Vendor.write(Table, Entries.data(), Size, Context) &&
                 Vendor.fill(Bitmap, 0, Size, Context) &&
                 Vendor.write(Root, Own.get(), sizeof *Own, Context)
             ? Root
             : 0;
}

} // namespace

std::shared_ptr<Allocation> Erasure::allocationForHeap(Session &S,
                                                       ByteRange Range) {
  auto A = std::make_shared<Allocation>();
  A->Kind = Allocation::Heap;
  A->Name = A->DisplayName = "the device heap";
  A->Node = S->Provenances.HeapNode;
  A->Begin = Range.Begin;
  A->Size = Range.End - Range.Begin;
  A->IsOnMap = true;
  return A;
}

/// By the first such launch, the program has chosen the heap's size.
void Erasure::prepareHeap(Session &S, Module &M) {
  UsesHeap = true;
  DeviceMap *Map = S->Contexts.isMember(S.Context) ? S->Map.get() : nullptr;
  if (Map && !S->Provenances.HeapNode) {
    S->Provenances.HeapNode =
        S->Diagram.add({ReportDiagram::Node::Buffer, "the device heap"});
    if (!Map->addHeap(heapErasure(S->Mode)))
      S->Findings.reportUntracked(
          S, "the device heap could not be put on the taint map");
  }
  if (Map)
    Map->setHeapErasure(heapErasure(S->Mode));

  // Tracked code may free a block that other code has allocated, and the
  // reverse, so they share the map's records if there are any.
  auto RecordsToUse = [&] {
    HeapRecords Records = Map ? Map->heapRecords() : HeapRecords();
    if (!Records.Count && !OwnHeapRecords.contains(S.Context))
      OwnHeapRecords[S.Context] =
          HeapRecords::allocate(S->Vendor, S.Context, 1);
    return Records.Count ? Records : OwnHeapRecords[S.Context];
  };
  ModuleInstance &I = M.In[S.Context];
  if (!I.UnmappedHeapUsers.empty() && S->Mode.erases()) {
    uint64_t Root = runtimeForErasure(S->Vendor, RecordsToUse(), S.Context);
    for (uint64_t Link : std::exchange(I.UnmappedHeapUsers, {}))
      if (!Root || !S->Vendor.write(Link + offsetof(abi::ModuleLink, Runtime),
                                    &Root, sizeof Root, S.Context))
        reportFailure(S, "there was no room to note the blocks of the device "
                         "heap, so they are left as they are");
  }
  for (auto &[Link, IsTold] : I.HeapUsers) {
    if (std::exchange(IsTold, true))
      continue;
    HeapRecords Records = RecordsToUse();
    // With no records, the kernels say that they have missed a block.
    const uint64_t Fields[] = {Records.Address, Records.Count};
    S->Vendor.write(Link + offsetof(abi::ErasureLink, HeapPages), Fields,
                    sizeof Fields, S.Context);
  }
}

void Erasure::checkHeapUsers(Session &S, const ModuleInstance &I, int Context) {
  for (auto [Link, IsTold] : I.HeapUsers)
    if (uint64_t Missed = 0;
        S->Vendor.read(&Missed, Link + offsetof(abi::ErasureLink, MissedBlock),
                       sizeof Missed, Context) &&
        Missed)
      reportFailure(S, "there was no room to note a block of the device heap, "
                       "so it was left as it is");
}

void Erasure::eraseOrReportHeap(Session &S, int Context, bool WithMap,
                                bool DeviceWorks) {
  if (WithMap && S->Map && S->Provenances.HeapNode)
    eraseOrReportTrackedHeap(S, DeviceWorks);
  if (auto Records = OwnHeapRecords.extract(Context))
    zeroBlocks(S, Records.mapped(), Context, DeviceWorks);
}

} // namespace gputaint
