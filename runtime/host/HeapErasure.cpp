//===- HeapErasure.cpp - Zeroes the blocks of the device heap -------------===//
//
// Kernels allocate from the device heap with `malloc`. A block that they free
// is zeroed on the device (runtime/device/Heap.cpp). This file deals with the
// blocks that are still allocated when their context goes away. Kernels note
// each block in a table, HeapRecords, from which the service kernel can zero
// them all.
//
//===----------------------------------------------------------------------===//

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
  // The service kernel gives each thread one word of taint, which covers
  // BytesPerWord bytes. This width gives it one word of a page's marks instead.
  Work.Width = uint64_t(abi::HeapPage::Words) * abi::BytesPerWord;
  // A context that only erases has not loaded the service kernel yet. Loading
  // may wait, so this call drops the lock.
  if (!DeviceWorks ||
      !S.unlocked([&] { return S->Vendor.serveNow(Work, Context); }))
    Erasure::reportFailure(
        S, "the device has failed, so its heap was left as it is");
}

/// Erases or reports the heap blocks on the taint map. They are all zeroed if
/// any of them holds a secret, as the bytes of one allocation would be.
void eraseOrReportTrackedHeap(Session &S, bool DeviceWorks) {
  uint64_t ErasedBefore = S->Results.ErasedBytes;
  std::optional Ranges = DeviceWorks ? S->Map->heapRanges() : std::nullopt;
  // If the heap's ranges cannot be read, a made-up one stands for them, so that
  // the failure is reported.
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

/// Builds a minimal abi::Runtime for tracked code that cannot use the real map,
/// and returns its address, or 0. With it, that code notes its heap blocks in
/// \p Records, and zeroes each at its free. Every address leads to one bitmap
/// of zeros, which is large enough for either layout.
uint64_t runtimeForErasure(VendorApi &Vendor, HeapRecords Records,
                           int Context) {
  constexpr uint64_t Size = abi::TableBytes;
  static_assert(abi::WithLabels.bitmapBytes() <= Size);
  uint64_t Table = allocateAligned(Vendor, (2 * Size) + sizeof(abi::Runtime),
                                   Size, Context)
                       .Begin,
           Bitmap = Table + Size, Root = Bitmap + Size;
  std::vector<uint64_t> Entries(abi::PagesPerTable, Bitmap);
  auto Minimal = std::make_unique<abi::Runtime>();
  std::ranges::fill(Minimal->Tables, Table);
  Minimal->Heap = {Records.Address,
                   uint32_t(Records.Count),
                   abi::HeapPool::All,
                   Table,
                   Bitmap,
                   0};
  return Table && Records.Count &&
                 Vendor.write(Table, Entries.data(), Size, Context) &&
                 Vendor.fill(Bitmap, 0, Size, Context) &&
                 Vendor.write(Root, Minimal.get(), sizeof *Minimal, Context)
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

/// This waits for the first launch that uses the heap, because the program may
/// change the heap's size until then.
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
    // If there was no room for a table, the kernels set MissedBlock, which
    // checkHeapUsers() reports.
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
