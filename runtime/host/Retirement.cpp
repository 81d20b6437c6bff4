//===- Retirement.cpp - Ends the life of one secret -----------------------===//

#include "runtime/host/Retirement.h"

#include "include/gputaint.h"
#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint {

using abi::EveryLabel;
using abi::LabelSet;
using abi::Request;

namespace {

/// The host reads the taint of this many bytes at a time.
constexpr uint64_t ChunkBytes = 16 << 20;
/// The bytes of a chunk that still hold the secret afterwards keep their
/// provenance, in at most this many ranges.
constexpr uint64_t RangesOfChunk = 1024;

/// The bytes of a range that may hold the secret, all of which are in All.
struct Remains {
  explicit Remains(uint64_t Size) : All(Size), Sure(Size), Alone(Size) {}

  TaintBitmap All;
  /// Sure has the bytes whose taint cannot have come about without the secret.
  /// Alone has those that hold no other secret, apart from retired ones.
  TaintBitmap Sure, Alone;
};

/// One call of gputaint_retire(). It holds the lock from start to end, so that
/// no other thread sees a half-retired secret.
class Retirement {
public:
  Retirement(Session &S, const std::string &Name)
      : S(S), Name(Name), Label(S->Labels.find(Name)),
        IsLasting(S->Labels.isLasting(Name)) {}

  /// sweepDevice() and sweep() return false if the device has failed.
  bool sweepDevice();
  bool sweep(const std::shared_ptr<Allocation> &A, uint64_t Counter);
  void sweepUnmapped();
  void sweepHost();
  /// Ends the secret's permissions, and frees its label.
  int finish();

private:
  /// Returns the bits that every byte which holds the secret has.
  LabelSet bits() const { return Label ? Label : EveryLabel; }
  naming::RunVisitor collectInto(Remains &Found) const;
  bool sweepChunk(const Location &At, const TaintBitmap &Taint);
  void reportResidue(const Location &At, const TaintBitmap &Bytes,
                     const Provenance &From, std::string_view Outcome);

  Session &S;
  const std::string &Name;
  const LabelSet Label;
  const bool IsLasting;
  /// The bytes that still hold the secret afterwards, and so keep it in their
  /// provenance. If some are in the heap or in unmapped memory, whose
  /// provenance is not kept by address, this covers all addresses.
  RangeSet StillHeld;
};

naming::RunVisitor Retirement::collectInto(Remains &Found) const {
  return [&](ByteRange Run, LabelSet, const SecretCandidates &Of) {
    if (!Of.Possible.contains(Name))
      return;
    Found.All.assign(Run, EveryLabel);
    if (Of.Certain.contains(Name))
      Found.Sure.assign(Run, EveryLabel);
    if (std::ranges::all_of(Of.Possible, [&](const std::string &Other) {
          return Other == Name || S->Labels.isRetired(Other);
        }))
      Found.Alone.assign(Run, EveryLabel);
  };
}

void Retirement::reportResidue(const Location &At, const TaintBitmap &Bytes,
                               const Provenance &From,
                               std::string_view Outcome) {
  if (!Bytes.any())
    return;
  auto [Begin, End] = Bytes.hull();
  FindingDraft New{
      .Kind = abi::Finding::Residue,
      .Reason = concat("a secret was retired while device memory ", Outcome),
      .Bytes = Bytes.count(),
      .Where = S.CallStack,
      .In = At.In,
      .Range = {At.Offset + Begin, At.Offset + End},
      .From = {From},
      .Secrets = {Name}};
  if (At && At.In->Kind != Allocation::Heap)
    New.From = FindingQueue::causeIn(S, At.rangeOnMap(0).Begin, Bytes);
  S->Findings.report(std::move(New));
}

/// Reports, erases or relabels the secret in one chunk, which has \p Taint.
bool Retirement::sweepChunk(const Location &At, const TaintBitmap &Taint) {
  const Allocation &A = *At.In;
  uint64_t Address = At.rangeOnMap(0).Begin, Size = Taint.size();
  Remains Found(Size);
  Provenance OfHeap;
  if (A.Kind == Allocation::Heap)
    naming::forEachRun(S, OfHeap = S->Provenances.ofEverything(), Taint,
                       {0, Size}, collectInto(Found));
  else
    naming::forEachRun(S, Address, Taint, collectInto(Found));

  TaintBitmap Kept = Found.All;
  if (!A.isOnHost()) {
    TaintBitmap Erasable = Found.Sure, Doubtful = Found.All;
    Erasable.merge(0, Found.Alone, 0, Size);
    Doubtful.subtract(Erasable);
    // Single bytes of an array cannot be reached, and another process may be
    // using memory that is shared.
    bool Erases = S->Mode.erases() && A.Kind != Allocation::Array &&
                  A.Shared == Allocation::Sharing::Private;
    if (Erases && Erasable.any()) {
      if (!transfers::eraseNow(S, At, Erasable, bits()))
        return false;
      S->Results.ErasedBytes += Erasable.count();
      Kept = Doubtful;
    }
    reportResidue(At, Erasable, OfHeap,
                  Erases ? "still held it; those bytes are now erased"
                         : "still held it");
    reportResidue(At, Doubtful, OfHeap,
                  "may still have held it; those bytes may be only another "
                  "secret's, and so are not erased");
  }
  if (IsLasting || !Kept.any())
    return true;
  if (A.isOnHost())
    S->Host.Retired.add(A.hostAddress() + At.Offset, Found.Alone);
  if (A.Kind == Allocation::Heap)
    StillHeld.assign({0, UINT64_MAX}, true);
  for (auto [Begin, End] : Kept.ranges(RangesOfChunk))
    StillHeld.assign({Address + Begin, Address + End}, true);
  return transfers::addTaintNow(S, At, Kept);
}

/// Removes the secret from \p A. The service kernel first finds the first and
/// last byte that can hold it, so that the host need not read the whole map.
/// \p Counter is the address of a zeroed abi::Event for that search.
bool Retirement::sweep(const std::shared_ptr<Allocation> &A, uint64_t Counter) {
  Request Work = S->Map->request(Request::Tally, {A, 0}, A->Size);
  Work.Labels = bits();
  Work.Event = Counter;
  abi::Event Found{};
  if (!S->Contexts.serveNow(S, Work, *A) ||
      !S->Vendor.read(&Found, Counter, sizeof Found))
    return false;
  if (Found.Bytes == 0)
    return true;
  uint64_t First = A->rangeOnMap().Begin,
           End = (Found.Greatest / abi::leakKey(1, 0)) + 1 - First;
  for (uint64_t At = (~Found.InvertedLeast / abi::leakKey(1, 0)) - First;
       At < End; At += ChunkBytes) {
    std::optional Taint =
        S->Map->readTaint({A, At}, std::min(ChunkBytes, End - At));
    if (!Taint || !sweepChunk({A, At}, *Taint))
      return false;
  }
  // A variable that is declared secret stays so, even if it has been zeroed.
  Work = S->Map->adding(S->Map->declaredLabel(*A), {A, 0}, A->Size);
  return (!A->DeclaredSource || S->Contexts.serveNow(S, Work, *A)) &&
         S->Vendor.fill(Counter, 0, sizeof Found);
}

bool Retirement::sweepDevice() {
  if (!S->Map || !S->Mode.SecretsLive)
    return true;
  AllocationList All = S->Allocations.all();
  std::erase_if(All, [&](const std::shared_ptr<Allocation> &A) {
    return !A->IsOnMap || AllocationTable::isKnownClean(S, *A);
  });
  std::optional Heap = S->Map->heapRanges();
  uint64_t Counter = Heap ? S->Map->takeStaging() : 0;
  if (!Heap || !Counter)
    return false;
  for (ByteRange Part : *Heap)
    All.push_back(Erasure::allocationForHeap(S, Part));
  bool Done =
      S->Vendor.fill(Counter, 0, sizeof(abi::Event)) &&
      std::ranges::all_of(All, [&](const std::shared_ptr<Allocation> &A) {
        return sweep(A, Counter);
      });
  S->Map->returnStaging(Counter);
  return Done;
}

/// Reports and relabels the secret in physical memory that has no view. That
/// memory cannot be erased now, but will be when it is released.
void Retirement::sweepUnmapped() {
  S->Mappings.forEachUnmapped([&](TaintBitmap &Taint, const Provenance &From) {
    Remains Found(Taint.size());
    naming::forEachRun(S, From, Taint, {0, Taint.size()}, collectInto(Found));
    reportResidue({}, Found.All, From,
                  "that is not mapped may still have held it");
    if (IsLasting || !Found.All.any())
      return;
    Taint.merge(0, Found.All, 0, Taint.size());
    StillHeld.assign({0, UINT64_MAX}, true);
  });
}

void Retirement::sweepHost() {
  if (IsLasting)
    return;
  HostMemory &Host = S->Host;
  for (auto [Begin, End] : Host.Taint.pages()) {
    TaintBitmap Taint = Host.Taint.read(Begin, End - Begin);
    if ((Taint.joined() & bits()) != bits())
      continue;
    Remains Found(Taint.size());
    naming::forEachRun(S, Begin, Taint, collectInto(Found));
    Found.All.forEachRange([&](ByteRange Part) {
      Taint.forEachRun(Part, [&](ByteRange Run, LabelSet Old) {
        Host.Taint.replace({Begin + Run.Begin, Begin + Run.End}, Old,
                           EveryLabel);
      });
      StillHeld.assign({Begin + Part.Begin, Begin + Part.End}, true);
    });
    Host.Retired.add(Begin, Found.Alone);
  }
}

int Retirement::finish() {
  HostMarks &Reserved = S->Host.Reserved;
  for (auto [Begin, End] : Label ? Reserved.pages() : std::vector<ByteRange>())
    Reserved.read(Begin, End - Begin)
        .forEachRun({0, End - Begin}, [&](ByteRange Run, LabelSet Old) {
          if ((Old & Label) == Label)
            Reserved.replace({Begin + Run.Begin, Begin + Run.End}, Old,
                             Old & ~Label);
        });
  bool IsWithdrawn = !Label || !S->Map || S->Map->withdraw(Label);
  if (Label && S->Map)
    S->Pools.withdraw(S, Label);
  if (S->Map && !S->Map->update())
    return GPUTAINT_DEVICE_ERROR;
  if (IsLasting)
    return GPUTAINT_OK;

  if (StillHeld.empty())
    S->Labels.removeUnlabelled(Name);
  else
    naming::addUnlabelled(S, Name, true);
  S->Provenances.forget(Name, StillHeld);
  if (IsWithdrawn) {
    S->Labels.release(Name);
    return GPUTAINT_OK;
  }
  // A block still allows the label, so no other secret may ever get it.
  S->Labels.makeLasting(Name);
  say(concat("error: the taint map has run out of guard patterns, so the label "
             "of \"",
             Name, "\" cannot be freed"));
  return GPUTAINT_OUT_OF_MEMORY;
}

} // namespace

int retire(Session &S, const std::string &Name) {
  if (S->Mode.HasFinished)
    return GPUTAINT_OK;
  if (S->Map && !S->Contexts.waitForAll(S))
    return GPUTAINT_DEVICE_ERROR;
  S->Graphs.fetchDownloadedTaint(S, 0, UINT64_MAX);
  if (!S->Labels.find(Name) && !S->Labels.isUnlabelled(Name))
    return GPUTAINT_OK;
  Retirement Work(S, Name);
  if (!Work.sweepDevice()) {
    // The secret keeps its label, and some of its bytes may have lost it.
    naming::addUnlabelled(S, Name, false);
    return GPUTAINT_DEVICE_ERROR;
  }
  Work.sweepUnmapped();
  Work.sweepHost();
  return Work.finish();
}

} // namespace gputaint
