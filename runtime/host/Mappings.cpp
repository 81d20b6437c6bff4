//===- Mappings.cpp - Memory that the program maps itself -----------------===//

#include "runtime/host/Mappings.h"

#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>
#include <utility>

namespace gputaint {

using Sharing = Allocation::Sharing;

void Mappings::created(void *Handle, uint64_t Size) {
  ByHandle[Handle] = std::make_shared<Physical>(Physical{Size});
}

void Mappings::imported(void *Handle) {
  // A process may import what it has itself exported, and get the same handle.
  if (auto Known = ByHandle.find(Handle); Known != ByHandle.end())
    ++Known->second->Handles;
  else
    ByHandle[Handle] =
        std::make_shared<Physical>(Physical{0, Sharing::Imported});
}

void Mappings::exported(Session &S, void *Handle) {
  auto Known = ByHandle.find(Handle);
  if (Known == ByHandle.end() || Known->second->Shared != Sharing::Private)
    return;
  Known->second->Shared = Sharing::Exported;
  for (uint64_t At : Known->second->Views)
    if (std::shared_ptr A = S->Memory.startingAt(At))
      A->Shared = Sharing::Exported;
}

void Mappings::retained(void *Handle, const void *At) {
  auto After = Views.upper_bound(addressOf(At));
  if (After == Views.begin())
    return;
  if (const auto &[Begin, V] = *std::prev(After);
      addressOf(At) - Begin < V.Size)
    ++(ByHandle[Handle] = V.Of)->Handles;
}

bool Mappings::mapped(Session &S, void *At, uint64_t Size, uint64_t Offset,
                      void *Handle) {
  if (!S->Memory.add(S, At, Size, Allocation::Mapped))
    return false;
  std::shared_ptr A = S->Memory.startingAt(addressOf(At));
  if (!A)
    return true;
  // An unknown handle was made by code that the runtime does not see. That code
  // may still use the memory, so it is treated as imported.
  if (!ByHandle.contains(Handle))
    imported(Handle);
  std::shared_ptr P = ByHandle[Handle];
  for (uint64_t Other : P->Views)
    if (const View &V = Views[Other];
        V.Offset < Offset + Size && Offset < V.Offset + V.Size)
      S->Found.bypassed(S, "taint does not follow memory that is mapped twice");
  A->Shared = P->Shared;
  // Memory has no context until it is first mapped, so this tests whether it is
  // new.
  if (P->Context == Driver::First && P->Shared == Sharing::Private)
    S->Unwritten.allocated(S, A);
  P->Context = S.Context;
  P->Views.insert(A->Begin);
  Views[A->Begin] = {P, Offset, Size};

  auto Former = P->Left.find(Offset);
  if (Former != P->Left.end() && Former->second.Size <= Size) {
    Remains Held = std::move(P->Left.extract(Former).mapped());
    S->Secrets.assign({A->Begin, A->Begin + Held.Size}, Held.Secrets);
    if (!Held.Taint.any() ||
        (A->IsOnMap && transfers::writeTaintNow(S, {A, 0}, Held.Taint)))
      return true;
  } else if (std::ranges::none_of(P->Left, [&](const auto &Each) {
               return Each.second.Taint.any() && Each.first < Offset + Size &&
                      Offset < Each.first + Each.second.Size;
             })) {
    return true;
  }
  A->HasUnseenSecrets = true;
  S->Found.untracked(
      S, "memory that holds secrets was mapped again in other parts");
  return true;
}

/// Takes a view off the map without erasing it, since the physical memory lives
/// on. What it held is kept as Remains.
void Mappings::keepRemains(Session &S, uint64_t At, const View &V) {
  std::shared_ptr A = S->Memory.startingAt(At);
  if (!A)
    return;
  Remains Held{V.Size, Bits(), {}};
  if (S->Mode.tracks() && S->Mode.SecretsLive) {
    bool Works =
        S->Contexts.waitForContext(S, A->Owner) == Driver::Waited::Done;
    std::optional Taint = Works && A->IsOnMap && !A->HasUnseenSecrets
                              ? S->Map->readTaint({A, 0}, V.Size)
                              : std::nullopt;
    Held.Taint = Taint ? S->Unwritten.without(S, At, std::move(*Taint))
                       : Bits(V.Size, true);
    Held.Secrets = S->Secrets.of({At, V.Size});
  }
  AllocationSummary Summary;
  naming::describe(S, Summary, At, Held.Taint, 0);
  Erasure::record(S, *A, std::move(Summary));
  S->Memory.forget(S, *A);
  if (!S->Mode.erasesWhole() && !Held.Taint.any())
    return;

  // If another view covers these bytes, they are erased with that one.
  for (uint64_t Other : V.Of->Views)
    if (std::shared_ptr Twin = S->Memory.startingAt(Other);
        Twin && Views[Other].Offset <= V.Offset &&
        V.Offset + V.Size <= Views[Other].Offset + Twin->Size) {
      Twin->HasUnseenSecrets |= Held.Taint.any();
      return;
    }
  V.Of->Left[V.Offset] = std::move(Held);
}

/// Erases or reports what unmapped views have left in \p P. \p Handle is null
/// if the program has released its last one, and the memory then cannot be
/// zeroed.
void Mappings::settleRemains(Session &S, Physical &P, void *Handle) {
  uint64_t Bytes = 0, SecretBytes = 0;
  for (const auto &[Offset, Held] : std::exchange(P.Left, {})) {
    Bytes += Held.Size;
    SecretBytes += Held.Taint.count();
  }
  if (Bytes == 0 || P.Shared == Sharing::Imported)
    return;
  if (P.Shared == Sharing::Exported && S->Mode.erases())
    return S->Eraser.leaveExported(S, SecretBytes != 0);
  if (Handle && S->Mode.erases() &&
      S->Contexts.waitForContext(S, P.Context) == Driver::Waited::Done &&
      S.unlocked([&, Size = P.Size, Context = P.Context] {
        return S->Device.zeroPhysical(Handle, Size, Context);
      }))
    S->Results.ErasedBytes += S->Mode.erasesWhole() ? Bytes : SecretBytes;
  else
    Erasure::reportFailure(
        S,
        "memory that held secrets when it was unmapped is released as it is");
}

void Mappings::unmap(Session &S, const void *At, uint64_t Size) {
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
    S->Memory.free(S, reinterpret_cast<void *>(Gone.key()),
                   {Allocation::Mapped});
    settleRemains(S, *V.Of, nullptr);
  }
}

void Mappings::release(Session &S, void *Handle) {
  auto Known = ByHandle.find(Handle);
  if (Known == ByHandle.end() || --Known->second->Handles != 0)
    return;
  std::shared_ptr P = ByHandle.extract(Known).mapped();
  if (P->Views.empty() && S->Mode.isActive())
    settleRemains(S, *P, Handle);
}

void Mappings::forEachUnmapped(
    const std::function<void(Bits &, const Provenance &)> &Visit) {
  std::set<Physical *> All;
  for (const auto &[Handle, P] : ByHandle)
    All.insert(P.get());
  for (const auto &[At, V] : Views)
    All.insert(V.Of.get());
  for (Physical *P : All)
    for (auto &[Offset, Held] : P->Left)
      Visit(Held.Taint, Held.Secrets);
}

void Mappings::settleUnmapped(Session &S) {
  for (const auto &[Handle, P] : std::map(ByHandle))
    settleRemains(S, *P, Handle);
}

} // namespace gputaint
