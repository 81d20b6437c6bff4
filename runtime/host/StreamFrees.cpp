//===- StreamFrees.cpp - Frees that happen in a stream --------------------===//

#include "runtime/host/StreamFrees.h"

#include "runtime/host/Runtime.h"

#include <atomic>
#include <utility>

namespace gputaint {

using abi::Request;

bool StreamFrees::Free::isSigned() const {
  return std::atomic_ref(Used.Receipt->TimesSigned)
             .load(std::memory_order_acquire) != Signatures;
}

std::optional<StreamFrees::Slot> StreamFrees::takeSlot(Session &S) {
  constexpr uint64_t AtOnce = 256, CounterBytes = AtOnce * sizeof(abi::Event);
  if (Spare.empty()) {
    VendorApi &Vendor = S->Vendor;
    uint64_t Counters = Vendor.allocate(CounterBytes);
    if (!Counters)
      return std::nullopt;
    auto *Receipts =
        reinterpret_cast<abi::Receipt *>(Vendor.allocateMappedWords(
            AtOnce * sizeof(abi::Receipt) / sizeof(uint32_t)));
    if (!Receipts || !Vendor.fill(Counters, 0, CounterBytes)) {
      Vendor.discard(Counters);
      return std::nullopt;
    }
    int Home = Vendor.members().front();
    uint64_t OnDevice = Vendor.mappedAddress(Receipts);
    for (uint64_t I = 0; I < AtOnce; ++I)
      Spare.push_back({Home, Counters + (I * sizeof(abi::Event)),
                       OnDevice + (I * sizeof(abi::Receipt)), Receipts + I});
  }
  Slot Taken = Spare.back();
  Spare.pop_back();
  *Taken.Receipt = {};
  return Taken;
}

bool StreamFrees::tally(Session &S, const Free &F, const Location &At,
                        Stream In) {
  ByteRange Whole = F.A->rangeOnMap();
  Request Work = S->Map->request(Request::Tally, At, F.A->Size);
  Work.Event = F.Used.Counter;
  Work.Ignored = S->Stale.ownLabel();
  // Bytes that the host believes to be only stale are left out of the count,
  // but only in a mode that does not erase. That belief is not sure enough to
  // skip erasure, and may no longer hold when a graph runs.
  for (ByteRange Each : S->Mode.erases() || F.IsCaptured
                            ? std::vector{Whole}
                            : S->Stale.rangesNotOnlyStale(S, Whole)) {
    Request Some = Work;
    Some.To.Address = Each.Begin;
    Some.Width = Each.End - Each.Begin;
    if (!S->Contexts.serve(S, Some, In))
      return false;
  }
  Work.Op = Request::Reclaim;
  Work.Zeroes = S->Mode.erases() && !F.IsErasedWhole;
  return S->Contexts.serve(S, Work, In);
}

bool StreamFrees::sign(Session &S, const Free &F, const Location &At,
                       Stream In) {
  if (!S->Map)
    return false;
  Request Work = S->Map->request(Request::Sign, At, F.A->Size);
  Work.Event = F.Used.Counter;
  Work.Doorbell = F.Used.ReceiptOnDevice;
  return S->Contexts.serve(S, Work, In);
}

bool StreamFrees::free(Session &S, const void *Pointer, Stream In) {
  std::shared_ptr A = S->Allocations.startingAt(addressOf(Pointer));
  if (!A || A->Kind != Allocation::Device || S.Context < 0)
    return true;
  bool IsErasedWhole =
      S->Mode.erasesWhole() || (S->Mode.erases() && S->Mode.SecretsLive &&
                                (A->IsOutside || A->HasUnseenSecrets));
  // If the stream is not valid, the vendor will not free the memory either.
  if (IsErasedWhole &&
      !S.unlocked([&] { return S->Vendor.zeroIn(In, A->Begin, A->Size); }))
    return true;
  if (!S->Map || !S->Map->isRead() || !A->IsOnMap) {
    Erasure::record(S, *A, {.Erased = IsErasedWhole ? A->Size : 0});
    S->Allocations.forget(S, *A, true);
    return true;
  }

  std::optional Used = takeSlot(S);
  if (!Used) {
    // There is no room for a receipt, so the runtime waits for the stream, and
    // treats this like a plain free.
    bool DeviceWorks = ContextTable::waitForStream(S, In);
    S->Allocations.remove(S, {A}, DeviceWorks, S.CallStack);
    return true;
  }
  Free F{A, S.Context, *Used, S.CallStack, IsErasedWhole};
  if (!tally(S, F, {A, 0}, In) || !sign(S, F, {A, 0}, In))
    return true;
  F.Secrets = S->Provenances.of({A->Begin, A->Size});
  F.IsDeferred = A->HasGuards;
  Waiting.push_back(std::move(F));
  if (!A->HasGuards)
    S->Allocations.unlist(S, *A);
  return !A->HasGuards;
}

bool StreamFrees::returnPart(Session &S, const std::shared_ptr<Part> &P,
                             Stream In) {
  const Allocation &Pool = *P->Pool;
  Location At{P->Pool, P->Begin - Pool.rangeOnMap().Begin};
  // A captured return is always followed, since there may be secrets by the
  // time that its graph runs.
  bool IsCaptured = S->Vendor.isCapturing(In),
       MayHoldSecrets = S->Mode.SecretsLive || IsCaptured,
       IsFollowed = MayHoldSecrets && S->Map && Pool.IsOnMap &&
                    (!IsCaptured || S->Contexts.isMember(S.Context));
  std::optional Used = IsFollowed ? takeSlot(S) : std::nullopt;
  bool IsErasedWhole =
      S->Mode.erasesWhole() ||
      (S->Mode.erases() && MayHoldSecrets && (!Used || Pool.HasUnseenSecrets));
  if (IsErasedWhole &&
      !S.unlocked([&] { return S->Vendor.zeroIn(In, At.address(), P->Size); }))
    return false;
  if (!Used) {
    if (MayHoldSecrets && Pool.IsOnMap)
      S->Findings.reportUntracked(
          S, "the taint map could not follow a part's return");
    else if (EndingPermissions::hasAny(S, *P))
      EndingPermissions::endNow(S, *P);
    Erasure::record(S, *P, {.Erased = IsErasedWhole ? P->Size : 0});
    return true;
  }

  Free F{P, S.Context, *Used, S.CallStack, IsErasedWhole, IsCaptured};
  if (!S->Map || !tally(S, F, At, In))
    return false;
  F.EndsPermissions = EndingPermissions::hasAny(S, *P);
  bool Succeeded = !F.EndsPermissions || Ending.begin(S, *P, In, IsCaptured);
  if (!Succeeded || !sign(S, F, At, In)) {
    if (F.EndsPermissions)
      Ending.finish(S, *P, IsCaptured);
    return false;
  }
  if (IsCaptured) {
    Captured.emplace(Used->Counter, std::move(F));
    return true;
  }
  F.Secrets = S->Provenances.of({P->Begin, P->Size});
  S->Provenances.clear({P->Begin, P->Size});
  Waiting.push_back(std::move(F));
  return true;
}

bool StreamFrees::replay(Session &S, const Request &Work) {
  if (Work.Op == Request::Sign && Captured.contains(Work.Event)) {
    Free &F = Captured.at(Work.Event);
    Rows Bytes{F.A->Begin, F.A->Size};
    F.Secrets |= S->Provenances.of(Bytes);
    S->Provenances.clear(Bytes);
    S->Stale.onReplay(S, *F.A);
  }
  return Work.Op == Request::Tally || Work.Op == Request::Reclaim ||
         Work.Op == Request::Sign || Work.Op == Request::Reguard;
}

void StreamFrees::readReceipt(Session &S, Free &F) {
  const Allocation &A = *F.A;
  abi::Receipt &Held = *F.Used.Receipt;
  uint64_t Signatures = std::atomic_ref(Held.TimesSigned)
                            .load(std::memory_order_acquire),
           Total = std::atomic_ref(Held.Bytes).load(),
           Times = Signatures - std::exchange(F.Signatures, Signatures),
           Bytes = Total - std::exchange(F.Bytes, Total);
  // The labels are cleared for the next replay, by when they may belong to
  // other secrets.
  abi::LabelSet Labels = std::atomic_ref(Held.Labels).exchange(0);
  AllocationRecord Record;
  if (S->Mode.erases())
    Record.Erased = F.IsErasedWhole ? Times * A.Size : Bytes;
  if (Bytes != 0) {
    ByteRange Hull{Held.Begin - A.Begin, Held.End - A.Begin};
    Record.Tainted = {Hull};
    Record.IsApproximate = Bytes != Held.End - Held.Begin;
    naming::describe(S, Record, Labels, F.Secrets, Bytes);
    if (!S->Mode.erases() &&
        (S->Stale.ownLabel() || !S->Stale.isOnlyStale(F.Secrets)))
      S->Findings.report({.Kind = abi::Finding::Residue,
                          .Bytes = Bytes,
                          .Where = F.Where,
                          .In = F.A,
                          .Range = Hull,
                          .From = {F.Secrets},
                          .Secrets = naming::namesIn(S, Labels, F.Secrets)});
    if (A.Pool)
      S->Results.addPart(A.DisplayName, Times, Bytes, Record);
  }
  Erasure::record(S, A, std::move(Record));
}

void StreamFrees::finish(Session &S, Free &F) {
  Allocation &A = *F.A;
  readReceipt(S, F);
  if (!F.IsCaptured)
    Spare.push_back(F.Used);
  if (F.EndsPermissions)
    Ending.finish(S, A, F.IsCaptured);
  if (A.Pool)
    return;
  S->Allocations.forget(S, A, true);
  if (F.IsDeferred)
    S->Vendor.releaseAsync(A.Begin, A.Owner);
}

void StreamFrees::collect(Session &S) {
  std::erase_if(Waiting, [&](Free &Each) {
    if (!Each.isSigned())
      return false;
    finish(S, Each);
    return true;
  });
  for (auto &[Counter, Each] : Captured)
    if (Each.isSigned())
      finish(S, Each);
}

void StreamFrees::collectOldest(Session &S) {
  for (; !Waiting.empty() && Waiting.front().isSigned(); Waiting.pop_front()) {
    // Read the events first, so that a leak into this guarded memory can still
    // name its allocation.
    if (Waiting.front().IsDeferred)
      S->Events.collect(S);
    finish(S, Waiting.front());
  }
}

void StreamFrees::abandon(Session &S, int Context) {
  collect(S);
  auto GoesWithContext = [&](const Free &F) {
    return F.Context == Context || F.Used.Context == Context;
  };
  std::erase_if(Captured,
                [&](const auto &Each) { return GoesWithContext(Each.second); });
  std::erase_if(Waiting, [&](const Free &F) {
    if (!GoesWithContext(F))
      return false;
    if (F.EndsPermissions)
      Ending.finish(S, *F.A, false);
    // What a part still holds is erased or reported with its pool.
    if (F.A->Pool)
      return true;
    Erasure::eraseOrReport(S, F.A, false, F.Where);
    S->Allocations.forget(S, *F.A, true);
    return true;
  });
}

void StreamFrees::forgetSlots(int Context) {
  std::erase_if(Spare,
                [&](const Slot &Each) { return Each.Context == Context; });
}

} // namespace gputaint
