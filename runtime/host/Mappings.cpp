//===- Mappings.cpp - Memory that the program maps itself -----------------===//

#include "runtime/host/Mappings.h"

#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>
#include <utility>

namespace gputaint {

using Sharing = Allocation::Sharing;

void MappingTable::onCreate(void *Handle, uint64_t Size) {
  ByHandle[Handle] = std::make_shared<Physical>(Physical{Size});
}

void MappingTable::onImport(void *Handle) {
  // A process may import what it has itself exported, and get the same handle.
  if (auto Entry = ByHandle.find(Handle); Entry != ByHandle.end())
    ++Entry->second->Handles;
  else
    ByHandle[Handle] =
        std::make_shared<Physical>(Physical{0, Sharing::Imported});
}

void MappingTable::onExport(Session &S, void *Handle) {
  auto Entry = ByHandle.find(Handle);
  if (Entry == ByHandle.end() || Entry->second->Shared != Sharing::Private)
    return;
  Entry->second->Shared = Sharing::Exported;
  for (uint64_t At : Entry->second->Views)
    if (std::shared_ptr A = S->Allocations.startingAt(At))
      A->Shared = Sharing::Exported;
}

void MappingTable::onRetain(void *Handle, const void *At) {
  auto After = Views.upper_bound(addressOf(At));
  if (After == Views.begin())
    return;
  if (const auto &[Begin, V] = *std::prev(After);
      addressOf(At) - Begin < V.Size)
    ++(ByHandle[Handle] = V.Of)->Handles;
}

bool MappingTable::onMap(Session &S, void *At, uint64_t Size, uint64_t Offset,
                         void *Handle) {
  if (!S->Allocations.add(S, At, Size, Allocation::Mapped))
    return false;
  std::shared_ptr A = S->Allocations.startingAt(addressOf(At));
  if (!A)
    return true;
  // An unknown handle was made by code that the runtime does not see. That code
  // may still use the memory, so it is treated as imported.
  if (!ByHandle.contains(Handle))
    onImport(Handle);
  std::shared_ptr P = ByHandle[Handle];
  for (uint64_t Other : P->Views)
    if (const View &V = Views[Other];
        V.Offset < Offset + Size && Offset < V.Offset + V.Size)
      S->Findings.reportBypass(
          S, "taint does not follow memory that is mapped twice");
  A->Shared = P->Shared;
  // Memory has no context until it is first mapped, so this tests whether it is
  // new.
  if (P->Context == VendorApi::FirstMember && P->Shared == Sharing::Private)
    S->Stale.onAllocate(S, A);
  P->Context = S.Context;
  P->Views.insert(A->Begin);
  Views[A->Begin] = {P, Offset, Size};

  auto Former = P->RemainsByOffset.find(Offset);
  if (Former != P->RemainsByOffset.end() && Former->second.Size <= Size) {
    Remains Held = std::move(P->RemainsByOffset.extract(Former).mapped());
    S->Provenances.assign({A->Begin, A->Begin + Held.Size}, Held.Secrets);
    if (!Held.Taint.any() ||
        (A->IsOnMap && transfers::writeTaintNow(S, {A, 0}, Held.Taint)))
      return true;
  } else if (std::ranges::none_of(P->RemainsByOffset, [&](const auto &Each) {
               return Each.second.Taint.any() && Each.first < Offset + Size &&
                      Offset < Each.first + Each.second.Size;
             })) {
    return true;
  }
  A->HasUnseenSecrets = true;
  S->Findings.reportUntracked(
      S, "memory that holds secrets was mapped again in other parts");
  return true;
}

/// Takes a view off the map without erasing it, since the physical memory lives
/// on. What it held is kept as Remains.
void MappingTable::keepRemains(Session &S, uint64_t At, const View &V) {
  std::shared_ptr A = S->Allocations.startingAt(At);
  if (!A)
    return;
  Remains Held{V.Size, TaintBitmap(), {}};
  if (S->Mode.tracks() && S->Mode.SecretsLive) {
    bool DeviceWorks =
        S->Contexts.waitForContext(S, A->Owner) == VendorApi::WaitResult::Done;
    std::optional Taint = DeviceWorks && A->IsOnMap && !A->HasUnseenSecrets
                              ? S->Map->readTaint({A, 0}, V.Size)
                              : std::nullopt;
    Held.Taint = Taint ? S->Stale.withoutStale(S, At, std::move(*Taint))
                       : TaintBitmap(V.Size, true);
    Held.Secrets = S->Provenances.of({At, V.Size});
  }
  AllocationRecord Record;
  naming::describe(S, Record, At, Held.Taint, 0);
  Erasure::record(S, *A, std::move(Record));
  S->Allocations.forget(S, *A);
  if (!S->Mode.erasesWhole() && !Held.Taint.any())
    return;

  // If another view covers these bytes, they are erased with that one.
  for (uint64_t Other : V.Of->Views)
    if (std::shared_ptr Twin = S->Allocations.startingAt(Other);
        Twin && Views[Other].Offset <= V.Offset &&
        V.Offset + V.Size <= Views[Other].Offset + Twin->Size) {
      Twin->HasUnseenSecrets |= Held.Taint.any();
      return;
    }
  V.Of->RemainsByOffset[V.Offset] = std::move(Held);
}

/// Erases or reports what unmapped views have left in \p P. \p Handle is null
/// if the program has released its last one, and the memory then cannot be
/// zeroed.
void MappingTable::eraseOrReportRemains(Session &S, Physical &P, void *Handle) {
  uint64_t Bytes = 0, SecretBytes = 0;
  for (const auto &[Offset, Held] : std::exchange(P.RemainsByOffset, {})) {
    Bytes += Held.Size;
    SecretBytes += Held.Taint.count();
  }
  if (Bytes == 0 || P.Shared == Sharing::Imported)
    return;
  if (P.Shared == Sharing::Exported && S->Mode.erases())
    return S->Eraser.leaveExported(S, SecretBytes != 0);
  if (Handle && S->Mode.erases() &&
      S->Contexts.waitForContext(S, P.Context) == VendorApi::WaitResult::Done &&
      S.unlocked([&, Size = P.Size, Context = P.Context] {
        return S->Vendor.zeroPhysical(Handle, Size, Context);
      }))
    S->Results.ErasedBytes += S->Mode.erasesWhole() ? Bytes : SecretBytes;
  else
    Erasure::reportFailure(
        S,
        "memory that held secrets when it was unmapped is released as it is");
}

void MappingTable::unmap(Session &S, const void *At, uint64_t Size) {
  while (S->Mode.isActive()) {
    auto First = Views.lower_bound(addressOf(At));
    if (First == Views.end() || First->first - addressOf(At) >= Size)
      return;
    auto Gone = Views.extract(First);
    const View &V = Gone.mapped();
    V.Of->Views.erase(Gone.key());
    if (V.Of->Handles != 0 || !V.Of->Views.empty()) {
      keepRemains(S, Gone.key(), V);
      continue;
    }
    S->Allocations.free(S, reinterpret_cast<void *>(Gone.key()),
                        {Allocation::Mapped});
    eraseOrReportRemains(S, *V.Of, nullptr);
  }
}

void MappingTable::release(Session &S, void *Handle) {
  auto Entry = ByHandle.find(Handle);
  if (Entry == ByHandle.end() || --Entry->second->Handles != 0)
    return;
  std::shared_ptr P = ByHandle.extract(Entry).mapped();
  if (P->Views.empty() && S->Mode.isActive())
    eraseOrReportRemains(S, *P, Handle);
}

void MappingTable::forEachUnmapped(
    const std::function<void(TaintBitmap &, const Provenance &)> &Visit) {
  std::set<Physical *> All;
  for (const auto &[Handle, P] : ByHandle)
    All.insert(P.get());
  for (const auto &[At, V] : Views)
    All.insert(V.Of.get());
  for (Physical *P : All)
    for (auto &[Offset, Held] : P->RemainsByOffset)
      Visit(Held.Taint, Held.Secrets);
}

void MappingTable::eraseOrReportUnmapped(Session &S) {
  for (const auto &[Handle, P] : std::map(ByHandle))
    eraseOrReportRemains(S, *P, Handle);
}

} // namespace gputaint
