//===- StreamFrees.cpp - Frees that happen in a stream --------------------===//

#include "runtime/host/StreamFrees.h"

#include "runtime/host/Runtime.h"

#include <atomic>

namespace gputaint {

using abi::Request;

bool StreamFrees::Free::isSigned() const {
  return std::atomic_ref(Used.Receipt->IsSigned)
             .load(std::memory_order_acquire) != 0;
}

std::optional<StreamFrees::Slot> StreamFrees::takeSlot(Session &S) {
  constexpr uint64_t AtOnce = 256, CounterBytes = AtOnce * sizeof(abi::Event);
  if (Spare.empty()) {
    Driver &Device = S->Device;
    uint64_t Counters = Device.allocate(CounterBytes);
    if (!Counters)
      return std::nullopt;
    auto *Receipts =
        reinterpret_cast<abi::Receipt *>(Device.allocateMappedWords(
            AtOnce * sizeof(abi::Receipt) / sizeof(uint32_t)));
    if (!Receipts || !Device.fill(Counters, 0, CounterBytes)) {
      Device.discard(Counters);
      return std::nullopt;
    }
    int Home = Device.members().front();
    uint64_t OnDevice = Device.mappedAddress(Receipts);
    for (uint64_t I = 0; I < AtOnce; ++I)
      Spare.push_back({Home, Counters + (I * sizeof(abi::Event)),
                       OnDevice + (I * sizeof(abi::Receipt)), Receipts + I});
  }
  Slot Taken = Spare.back();
  Spare.pop_back();
  *Taken.Receipt = {};
  return Taken;
}

bool StreamFrees::free(Session &S, const void *Pointer, Stream In) {
  std::shared_ptr A = S->Memory.startingAt(addressOf(Pointer));
  if (!A || A->Kind != Allocation::Device || S.Context < 0)
    return true;
  bool IsErasedWhole =
      S->Mode.erasesWhole() ||
      (S->Mode.erases() && S->Mode.SecretsLive && A->IsOutside);
  // If the stream is not valid, the vendor will not free the memory either.
  if (IsErasedWhole &&
      !S.unlocked([&] { return S->Device.zeroIn(In, A->Begin, A->Size); }))
    return true;
  if (!S->Map || !S->Map->isRead() || !A->IsOnMap) {
    Erasure::record(S, *A, {.Erased = IsErasedWhole ? A->Size : 0});
    S->Memory.forget(S, *A, true);
    return true;
  }

  std::optional Used = takeSlot(S);
  if (!Used) {
    // There is no room for a receipt, so the runtime has to wait and look.
    bool Works = Devices::waitForStream(S, In);
    S->Memory.remove(S, {A}, Works, S.Here);
    return true;
  }
  Request Work = S->Map->request(Request::Tally, {A, 0}, A->Size);
  Work.Event = Used->Counter;
  Work.Zeroes = S->Mode.erases() && !IsErasedWhole;
  for (Request::OpTy Op : {Request::Tally, Request::Retire, Request::Sign}) {
    Work.Op = Op;
    Work.Doorbell = Op == Request::Sign ? Used->ReceiptOnDevice : 0;
    if (!S->Contexts.serve(S, Work, In))
      return true;
  }
  Waiting.push_back({A, S.Context, *Used, S.Here,
                     S->Secrets.of({A->Begin, A->Size}), IsErasedWhole,
                     A->HasGuards});
  if (!A->HasGuards)
    S->Memory.unlist(S, *A);
  return !A->HasGuards;
}

void StreamFrees::finish(Session &S, const Free &F) {
  Allocation &A = *F.A;
  abi::Receipt Held = *F.Used.Receipt;
  Spare.push_back(F.Used);
  AllocationSummary Summary;
  if (S->Mode.erases())
    Summary.Erased = F.IsErasedWhole ? A.Size : Held.Bytes;
  if (Held.Bytes != 0) {
    ByteRange Hull{Held.Begin - A.Begin, Held.End - A.Begin};
    Summary.Tainted = {Hull};
    Summary.IsSummarised = Held.Bytes != Held.End - Held.Begin;
    if (!S->Mode.erases())
      S->Found.report({.Kind = abi::Finding::Residue,
                       .Bytes = Held.Bytes,
                       .Where = F.Where,
                       .In = F.A,
                       .Range = Hull,
                       .From = {F.Secrets}});
  }
  Erasure::record(S, A, std::move(Summary));
  S->Memory.forget(S, A, true);
  if (F.IsDeferred)
    S->Device.releaseAsync(A.Begin, A.Owner);
}

void StreamFrees::collect(Session &S) {
  std::erase_if(Waiting, [&](const Free &Each) {
    if (!Each.isSigned())
      return false;
    finish(S, Each);
    return true;
  });
}

void StreamFrees::collectOldest(Session &S) {
  for (; !Waiting.empty() && Waiting.front().isSigned(); Waiting.pop_front()) {
    // A finding about this memory must be read while it can still be named.
    if (Waiting.front().IsDeferred)
      S->Recorded.collect(S);
    finish(S, Waiting.front());
  }
}

void StreamFrees::abandon(Session &S, int Context) {
  collect(S);
  std::erase_if(Waiting, [&](const Free &F) {
    if (F.Context != Context && F.Used.Context != Context)
      return false;
    Erasure::settle(S, F.A, false, F.Where);
    S->Memory.forget(S, *F.A, true);
    return true;
  });
}

void StreamFrees::forgetSlots(int Context) {
  std::erase_if(Spare,
                [&](const Slot &Each) { return Each.Context == Context; });
}

} // namespace gputaint
