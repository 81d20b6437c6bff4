//===- Stale.cpp - Memory that its owner has not written ------------------===//

#include "runtime/host/Stale.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

bool StaleMemory::start(Session &S) {
  if (!S->Settings.Stale || !S->Mode.SecretsLive)
    return true;
  if (!InGlobal) {
    constexpr char Name[] = "stale memory";
    InGlobal =
        naming::lastingSecret(S, Name, "not yet written", StackDepot::None);
    OnChip = naming::lastingSecret(
        S, Name, "not yet written in shared or local memory",
        S->Stacks.add({{"(shared or local memory)", "", 0}}));
  }
  constexpr uint32_t EachByte = 0x01010101;
  return !S->Map ||
         S->Map->setStale(EachByte *
                          (S->Mode.HasLabels ? OnChip.Label : abi::StaleBits));
}

void StaleMemory::addOnChip(Session &S, Provenance &Read) const {
  if (S->Mode.SecretsLive)
    Read |= OnChip.Origin;
}

bool StaleMemory::appliesTo(Session &S, const Allocation &A) const {
  const Allocation &Whole = A.whole();
  return InGlobal && S->Mode.SecretsLive && Whole.IsOnMap &&
         !Whole.isOnHost() && Whole.Kind != Allocation::Managed &&
         Whole.Shared != Allocation::Sharing::Imported;
}

void StaleMemory::addProvenance(Session &S, const Allocation &A) const {
  S->Provenances.add({A.rangeOnMap().Begin, A.Size}, InGlobal.Origin,
                     Hop::Marked, A.MadeAt);
}

abi::Request StaleMemory::marking(Session &S, const Allocation &A,
                                  ByteRange Range) const {
  return S->Map->adding(InGlobal.Label,
                        {A.Pool, Range.Begin - A.Pool->rangeOnMap().Begin},
                        Range.End - Range.Begin);
}

void StaleMemory::onAllocate(Session &S, const std::shared_ptr<Allocation> &A,
                             std::optional<Stream> In) {
  if (!appliesTo(S, *A))
    return;
  addProvenance(S, *A);
  // A stream-ordered allocation may reuse addresses whose free is still queued,
  // so it must be marked in its stream.
  abi::Request Work = S->Map->adding(InGlobal.Label, {A, 0}, A->Size);
  if (!(In ? S->Contexts.serve(S, Work, *In)
           : S->Contexts.serveNow(S, Work, *A)))
    S->Findings.reportUntracked(S, "new memory could not be marked as stale");
}

bool StaleMemory::onTake(Session &S, const std::shared_ptr<Allocation> &Part) {
  if (!appliesTo(S, *Part))
    return true;
  std::vector Unmarked = Returned.gaps(Part->rangeOnMap());
  Returned.erase(Part->rangeOnMap());
  addProvenance(S, *Part);
  return (Unmarked.empty() || S->Contexts.waitForAll(S)) &&
         std::ranges::all_of(Unmarked, [&](ByteRange Each) {
           return Part->Pool->IsOnMap &&
                  S->Contexts.serveNow(S, marking(S, *Part, Each), *Part->Pool);
         });
}

bool StaleMemory::onReturn(Session &S, const Allocation &Part, Stream In) {
  if (!appliesTo(S, Part))
    return true;
  if (!S->Vendor.isCapturing(In)) {
    Returned.assign(Part.rangeOnMap(), true);
    addProvenance(S, Part);
  }
  return S->Contexts.serve(S, marking(S, Part, Part.rangeOnMap()), In);
}

void StaleMemory::onReplay(Session &S, const Allocation &Part) const {
  if (appliesTo(S, Part))
    addProvenance(S, Part);
}

bool StaleMemory::isOnlyStale(const Provenance &Of) const {
  return Of && InGlobal && (InGlobal.Origin | OnChip.Origin).hasSecretsOf(Of);
}

TaintBitmap StaleMemory::withoutStale(Session &S, uint64_t Address,
                                      TaintBitmap Taint) const {
  if (!InGlobal)
    return Taint;
  std::vector<ByteRange> Stale;
  if (ownLabel())
    Taint.forEachRun({0, Taint.size()},
                     [&](ByteRange Run, abi::LabelSet Labels) {
                       if (Labels == ownLabel())
                         Stale.push_back(Run);
                     });
  else
    for (const auto &[Run, From] :
         S->Provenances.runsOf({Address, Address + Taint.size()}))
      if (isOnlyStale(From))
        Stale.push_back({Run.Begin - Address, Run.End - Address});
  for (ByteRange Run : Stale)
    Taint.assign(Run, 0);
  return Taint;
}

std::vector<ByteRange> StaleMemory::rangesNotOnlyStale(Session &S,
                                                       ByteRange Range) const {
  // The caller launches the service kernel once for each range, so keep them
  // few.
  constexpr uint64_t MaxRanges = 64;
  if (!InGlobal || ownLabel())
    return {Range};
  RangeList List(MaxRanges);
  for (const auto &[Run, From] : S->Provenances.runsOf(Range))
    if (!isOnlyStale(From))
      List.add(Run);
  return List.Ranges;
}

} // namespace gputaint
