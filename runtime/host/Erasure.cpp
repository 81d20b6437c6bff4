//===- Erasure.cpp - Zeroes global memory as it goes away -----------------===//

#include "runtime/host/Erasure.h"

#include "common/Text.h"
#include "runtime/host/Runtime.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gputaint {

namespace {

/// Whether \p From is pinned memory whose tainted bytes are all zero. The CPU's
/// stores are not tracked, so a key that the program has wiped itself still has
/// its taint, and must not be reported as residue.
bool isWipedByHost(const Location &From, const TaintBitmap &Taint) {
  if (From.In->Kind != Allocation::Pinned)
    return false;
  const auto *Data =
      reinterpret_cast<const char *>(From.In->hostAddress() + From.Offset);
  bool IsWiped = true;
  Taint.forEachRange([&](ByteRange Part) {
    IsWiped = IsWiped && std::all_of(Data + Part.Begin, Data + Part.End,
                                     std::logical_not());
  });
  return IsWiped;
}

void reportResidue(Session &S, const Location &From, const TaintBitmap &Taint,
                   StackDepot::Id FreedAt) {
  const Allocation &A = *From.In;
  auto [Begin, End] = Taint.hull();
  FindingDraft New{
      .Kind = abi::Finding::Residue,
      .Bytes = Taint.count(),
      .Where = FreedAt ? FreedAt : A.MadeAt,
      .In = From.In,
      .Range = {From.Offset + Begin, From.Offset + End},
      .From = A.Kind == Allocation::Heap
                  ? Cause{S->Provenances.ofEverything()}
                  : FindingQueue::causeIn(S, From.rangeOnMap(0).Begin, Taint)};
  New.Secrets = A.Kind == Allocation::Heap
                    ? naming::namesIn(S, Taint.joined(), New.From.Secrets)
                    : naming::namesIn(S, From.rangeOnMap(0).Begin, Taint);
  if (A.Kind == Allocation::Symbol || A.Kind == Allocation::Heap)
    New.Where = S->Stacks.add({{demangled(A.Name), "(device variable)", 0}});
  S->Findings.report(std::move(New));
}

/// Reads the taint of \p A into \p Record, and reports its secrets as residue
/// if the mode does not erase. Returns the number of secret bytes, or
/// std::nullopt if the device has failed.
std::optional<uint64_t> inspectTaint(Session &S,
                                     const std::shared_ptr<Allocation> &A,
                                     StackDepot::Id FreedAt,
                                     AllocationRecord &Record) {
  if (AllocationTable::isKnownClean(S, *A))
    return 0;
  std::optional Part = S->Map->findTaint(*A);
  if (!Part)
    return std::nullopt;
  Location From{A, Part->Begin};
  std::optional<TaintBitmap> Taint =
      S->Map->readTaint(From, Part->End - Part->Begin);
  if (!Taint)
    return std::nullopt;
  uint64_t Count = Taint->count();
  if (Count == 0)
    return 0;
  naming::describe(S, Record, From.rangeOnMap(0).Begin, *Taint, From.Offset);
  if (A->Kind == Allocation::Registered)
    S->Host.Taint.add(A->hostAddress() + From.Offset, *Taint);
  TaintBitmap RealSecrets =
      S->Stale.withoutStale(S, From.rangeOnMap(0).Begin, std::move(*Taint));
  if (A->Kind != Allocation::Registered && !S->Mode.erases() &&
      RealSecrets.any() && !isWipedByHost(From, RealSecrets))
    reportResidue(S, From, RealSecrets, FreedAt);
  // Exported memory cannot be erased. That is a failure only if it holds a real
  // secret, so its stale bytes do not count.
  return A->Shared == Allocation::Sharing::Exported ? RealSecrets.count()
                                                    : Count;
}

} // namespace

bool Erasure::eraseOrReport(Session &S, const std::shared_ptr<Allocation> &A,
                            bool DeviceWorks, StackDepot::Id FreedAt) {
  const Policy &Mode = S->Mode;
  if (A->Shared == Allocation::Sharing::Imported) {
    record(S, *A, {});
    return false;
  }
  AllocationRecord Record;
  bool HasTaint = Mode.tracks() && Mode.SecretsLive;
  std::optional<uint64_t> SecretBytes = 0;
  if (HasTaint && !A->IsOutside)
    SecretBytes = DeviceWorks && S->Map && A->IsOnMap
                      ? inspectTaint(S, A, FreedAt, Record)
                      : std::nullopt;
  bool Erases = Mode.erases() && A->Kind != Allocation::Registered,
       IsWhole = Mode.erasesWhole() ||
                 (HasTaint && (A->IsOutside || A->HasUnseenSecrets)),
       MustBeZeroed = Erases && (IsWhole || SecretBytes != 0),
       IsDealtWith = SecretBytes.has_value();
  if (Erases && A->Kind == Allocation::Heap) {
    // The range also holds the vendor's own data, and must not be zeroed whole.
    // eraseOrReportHeap() zeroes just its blocks.
    Record.Erased = SecretBytes.value_or(0);
  } else if (MustBeZeroed && A->Shared == Allocation::Sharing::Exported) {
    S->Eraser.leaveExported(S, SecretBytes != 0 || A->HasUnseenSecrets);
    IsDealtWith = true;
  } else if (MustBeZeroed) {
    IsDealtWith = DeviceWorks && zero(S, {A, 0}, A->Size);
    if (IsDealtWith)
      Record.Erased = IsWhole ? A->Size : SecretBytes.value_or(A->Size);
  }
  // The memory could not be examined or zeroed. That is a finding unless no
  // kernel or copy can have put a secret there.
  if (!IsDealtWith && (!Mode.tracks() || S->Launches.StartedCount != 0 ||
                       S->Diagram.isReached(A->Node)))
    S->Findings.report(
        {.Kind = Erases ? abi::Finding::EraseFailed : abi::Finding::Untracked,
         .Reason =
             concat(S->Lifecycle.hasGivenUpWaiting()
                        ? "a kernel was still running at exit"
                        : "the device has failed",
                    ", so memory that may hold secrets was left as it is"),
         .Where = FreedAt,
         .FirstAffected = A,
         .From = {S->Provenances.ofAllSources()}});
  record(S, *A, std::move(Record));
  return SecretBytes == 0;
}

void Erasure::record(Session &S, const Allocation &A, AllocationRecord Record) {
  Record.Size = A.Size;
  Record.MadeAt = A.MadeAt;
  S->Results.ErasedBytes += Record.Erased;
  if (A.isIndexed())
    S->Results.addAllocation(A.Index, std::move(Record));
}

bool Erasure::zero(Session &S, const Location &At, uint64_t Size) {
  if (At.In->Kind == Allocation::Array)
    return S->Vendor.zeroArray(At.In->Begin);
  if (!At.In->isOnHost())
    return S->Vendor.fill(At.address(), 0, Size, At.In->Owner);
  explicit_bzero(reinterpret_cast<void *>(At.In->hostAddress() + At.Offset),
                 Size);
  return true;
}

void Erasure::reportFailure(Session &S, const std::string &Reason) {
  S->Findings.report({.Kind = S->Mode.erases() ? abi::Finding::EraseFailed
                                               : abi::Finding::Residue,
                      .Reason = Reason,
                      .Where = S.CallStack,
                      .From = {S->Provenances.ofAllSources()}});
}

/// Mode `erase` does not know what is secret, and so only warns. A program that
/// ships must not fail just because it shares memory.
void Erasure::leaveExported(Session &S, bool HoldsSecrets) {
  constexpr std::string_view Reason =
      "memory that was exported is not erased, since another process may still "
      "use it; call gputaint_erase() on it when none does";
  if (HoldsSecrets)
    reportFailure(S, std::string(Reason));
  else if (!std::exchange(HasWarnedOfExport, true))
    say(concat("warning: ", Reason));
}

} // namespace gputaint
