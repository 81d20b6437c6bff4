//===- Allocations.cpp - The memory that the program allocates ------------===//

#include "runtime/host/Allocations.h"

#include "common/Text.h"
#include "runtime/host/Operators.h"
#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>
#include <utility>

namespace gputaint {

namespace {

constexpr std::string_view OutsideReason =
    "memory on a device that is not a peer of the others, or in a second "
    "context, is not tracked";

Location locateIn(const AllocationsByAddress &List, uint64_t Address,
                  uint64_t Size) {
  auto After = List.upper_bound(Address);
  if (After == List.begin())
    return {};
  const auto &[Begin, A] = *std::prev(After);
  uint64_t Offset = Address - Begin;
  return Offset < A->Size && Size <= A->Size - Offset ? Location{A, Offset}
                                                      : Location{};
}

std::shared_ptr<Allocation> firstOverlap(const AllocationsByAddress &List,
                                         uint64_t Address, uint64_t Size) {
  if (Location At = locateIn(List, Address, 1))
    return At.In;
  auto Next = List.lower_bound(Address);
  return Next != List.end() && Next->first - Address < Size ? Next->second
                                                            : nullptr;
}

/// Puts \p A on the map. If that fails, this prints why and returns false.
bool attach(Session &S, Allocation &A) {
  using Outcome = DeviceMap::Outcome;
  Outcome Result = S->Map ? S->Map->attach(A) : Outcome::NoMemory;
  if (Result == Outcome::Done) {
    // Normally the next launch updates the device. But a kernel that is already
    // running may find the new address in memory, with no further call.
    if (S->Launches.mayBeRunning())
      S->Map->update();
    return true;
  }
  std::string Subject = concat("an allocation of ", counted(A.Size, "byte"));
  std::string Problem =
      Result == Outcome::NoMemory
          ? "no device memory is left for the taint map of " + Subject
      : Result == Outcome::NoPatterns
          ? "the taint map has no guard pattern left for " + Subject
          : concat(Subject, " ends past the ", abi::AddressBits,
                   "-bit addresses that the taint map covers");
  say(concat("error: ", Problem,
             A.Kind == Allocation::Symbol ? "" : ", so the allocation fails"));
  return false;
}

/// Whether \p A belongs to a context that does not share the map. Pinned and
/// managed memory never does, since every context can reach it.
bool isOutside(Session &S, const Allocation &A) {
  return S->Mode.tracks() && !S->Contexts.isMember(A.Owner) && !A.isOnHost() &&
         A.Kind != Allocation::Managed;
}

/// Moves the taint and permissions of newly registered memory from HostMemory
/// to the map. For memory that the vendor has just allocated, any marks are
/// left over from a former owner of the addresses, and are dropped.
void adoptHostMarks(Session &S, const std::shared_ptr<Allocation> &A) {
  uint64_t Address = A->hostAddress();
  HostMemory &Host = S->Host;
  if (A->Kind != Allocation::Registered)
    return Host.release(Address, A->Size);
  S->Graphs.fetchDownloadedTaint(S, Address, A->Size);
  bool Succeeded = true;
  if (Host.Allowed.overlaps(Address, A->Size))
    Host.Allowed.read(Address, A->Size).forEachRange([&](ByteRange Part) {
      Succeeded &= S->Map->setGuard({A, Part.Begin}, Part.End - Part.Begin,
                                    false) == DeviceMap::Outcome::Done;
    });
  if (Host.Reserved.overlaps(Address, A->Size))
    Host.Reserved.read(Address, A->Size)
        .forEachRun({0, A->Size}, [&](ByteRange Part, abi::LabelSet Allowed) {
          Succeeded &=
              S->Map->setGuard({A, Part.Begin}, Part.End - Part.Begin, true,
                               Allowed) == DeviceMap::Outcome::Done;
        });
  if (Host.Taint.overlaps(Address, A->Size))
    Succeeded &=
        transfers::writeTaintNow(S, {A, 0}, Host.Taint.read(Address, A->Size));
  if (!Succeeded)
    S->Findings.reportUntracked(
        S, "the marks on registered memory could not be put on the taint map");
  Host.Taint.clear(Address, A->Size);
}

} // namespace

Location AllocationTable::locate(const void *Pointer, uint64_t Size) const {
  return locateIn(Tracked, addressOf(Pointer), Size);
}

Location AllocationTable::locateOutside(const void *Pointer,
                                        uint64_t Size) const {
  return locateIn(Outside, addressOf(Pointer), Size);
}

bool AllocationTable::overlaps(const void *Pointer, uint64_t Size) const {
  return firstOverlap(Tracked, addressOf(Pointer), Size) != nullptr;
}

std::shared_ptr<Allocation>
AllocationTable::startingAt(uint64_t Address) const {
  for (const AllocationsByAddress *List : {&Tracked, &Outside})
    if (auto Found = List->find(Address); Found != List->end())
      return Found->second;
  return nullptr;
}

AllocationList AllocationTable::all() const {
  AllocationList All;
  for (const AllocationsByAddress *List : {&Tracked, &Outside})
    for (const auto &[Address, A] : *List)
      if (Address == A->Begin)
        All.push_back(A);
  return All;
}

uint64_t AllocationTable::sizeInFirstMapping(const void *Pointer,
                                             uint64_t Size) const {
  Location At = locate(Pointer, 1);
  return At && At.In->Kind == Allocation::Mapped &&
                 Tracked.contains(At.In->Begin + At.In->Size)
             ? std::min(Size, At.In->Size - At.Offset)
             : Size;
}

bool AllocationTable::isKnownClean(Session &S, const Allocation &A) {
  return !S->Mode.SecretsLive ||
         (!A.TaintedByHost && A.LaunchesBefore == S->Launches.StartedCount &&
          !S->Launches.HasUnseen && A.Kind != Allocation::Symbol &&
          A.Kind != Allocation::Heap);
}

void AllocationTable::list(Session &S, const std::shared_ptr<Allocation> &A) {
  AllocationsByAddress &List = A->IsOutside ? Outside : Tracked;
  List[A->Begin] = A;
  if (A->Alias)
    List[A->Alias] = A;
  if (A->isOnHost())
    return;
  for (SourceRule &Rule : S->Rules)
    if (Rule.Kind == SourceRule::All ||
        (A->Kind == Allocation::Symbol
             ? Rule.matchesSymbol(A->Name)
             : (Rule.Kind == SourceRule::Index && A->isIndexed() &&
                Rule.Number == A->Index) ||
                   (Rule.Kind == SourceRule::Site &&
                    Rule.matchesSite(S->Stacks.read(A->MadeAt)))))
      A->Rules.push_back(&Rule);
}

void AllocationTable::unlist(Session &S, const Allocation &A) {
  if (startingAt(A.Begin).get() != &A)
    return;
  S->Pools.forget(S, A);
  // Registered memory becomes ordinary host memory again, and keeps its
  // secrets.
  if (A.Kind == Allocation::Registered)
    S->Provenances.move(A.hostAddress(), A.rangeOnMap());
  else
    S->Provenances.assign(A.rangeOnMap(), {});
  AllocationsByAddress &List = A.IsOutside ? Outside : Tracked;
  uint64_t Begin = A.Begin;
  List.erase(A.Alias);
  List.erase(Begin);
}

void AllocationTable::forget(Session &S, Allocation &A, bool IsClean) {
  if (S->Map) {
    for (const abi::Request &Work :
         IsClean ? std::vector<abi::Request>() : S->Map->cleanEnds(A))
      S->Contexts.serveNow(S, Work, A);
    S->Map->detach(A);
  }
  S->Diagram.release(A.Node);
  unlist(S, A);
}

/// Forgets the allocations that overlap \p New. The vendor has handed out their
/// addresses again, so they were freed in a way that the runtime does not see,
/// such as by a graph.
void AllocationTable::forgetOverlapping(Session &S, const Allocation &New) {
  for (const AllocationsByAddress *List : {&Tracked, &Outside})
    while (std::shared_ptr Old = firstOverlap(*List, New.Begin, New.Size))
      forget(S, *Old);
}

bool AllocationTable::add(Session &S, void *Pointer, uint64_t Size,
                          Allocation::KindTy Kind, bool IsPooled,
                          std::optional<Stream> In) {
  if (!Pointer || Size == 0 || S.Context < 0)
    return true;
  if (std::ranges::count(S->Rules, SourceRule::Site, &SourceRule::Kind) != 0)
    S.symbolize();
  auto A = std::make_shared<Allocation>();
  A->Owner = S.Context;
  A->LaunchesBefore = S->Launches.FinishedCount;
  A->Kind = Kind;
  A->IsPooled = IsPooled;
  A->Size = Size;
  A->Begin = addressOf(Pointer);
  A->MadeAt = S.CallStack;
  // An operator may leave secrets in scratch memory that no rule describes.
  A->HasUnseenSecrets = operators::isRunning();
  if (uint64_t Mapped = A->isOnHost() ? S->Vendor.mappedAddress(Pointer) : 0;
      Mapped && Mapped != A->Begin)
    A->Alias = std::exchange(A->Begin, Mapped);
  // If a tracked process has no map by now, there was no room for one. The
  // allocation must then fail in attach(), and not be taken for an outside one.
  A->IsOutside = S->Map && isOutside(S, *A);
  forgetOverlapping(S, *A);

  A->DisplayName = A->isOnHost() ? "pinned host memory" : "an array";
  if (A->isIndexed())
    A->DisplayName = "allocation " + std::to_string(NextIndex);
  A->Node =
      S->Diagram.add({ReportDiagram::Node::Buffer, A->DisplayName, A->MadeAt});
  if (A->IsOutside) {
    S->Findings.reportBypass(S, std::string(OutsideReason));
  } else if (S->Mode.tracks() && !attach(S, *A)) {
    S->Diagram.release(A->Node);
    return false;
  }
  if (A->isIndexed())
    A->Index = NextIndex++;
  if (Kind == Allocation::Registered)
    S->Provenances.move(A->Begin, {A->hostAddress(), A->hostAddress() + Size});
  else
    S->Provenances.assign(A->rangeOnMap(), {});
  list(S, A);
  if (S->Settings.Verbosity > 1)
    S->Findings.defer(
        [A](Session &S) { say(describeWithSize(*A, S->Stacks)); });
  if (S->Mode.tracks() && (A->isOnHost() || Kind == Allocation::Managed))
    adoptHostMarks(S, A);
  // Mapped memory is left to MappingTable, which alone knows whether the
  // physical memory behind it is new.
  if (Kind == Allocation::Device || Kind == Allocation::Array)
    S->Stale.onAllocate(S, A, In);
  return true;
}

bool AllocationTable::addVariable(Session &S,
                                  const std::shared_ptr<Allocation> &A) {
  A->IsOutside = isOutside(S, *A);
  if (S->Map && !A->IsOutside && !attach(S, *A)) {
    S->Findings.reportUntracked(S, A->DisplayName +
                                       " could not be put on the taint map");
    return false;
  }
  A->Node = S->Diagram.add({ReportDiagram::Node::Buffer, A->DisplayName});
  list(S, A);
  S->Provenances.assign(A->rangeOnMap(), {});
  if (A->DeclaredSource)
    S->Provenances.add({A->rangeOnMap().Begin, A->Size},
                       S->Provenances.ofSource(A->DeclaredSource), Hop::Marked,
                       StackDepot::None);
  return true;
}

void AllocationTable::attachAll(Session &S) {
  for (const std::shared_ptr<Allocation> &A : all()) {
    if (A->IsOutside ||
        ((A->outlivesContext() || !isOutside(S, *A)) && attach(S, *A)))
      continue;
    S->Findings.reportUntracked(S, A->DisplayName +
                                       " could not be put on the taint map");
    unlist(S, *A);
    A->IsOutside = true;
    Outside[A->Begin] = A;
  }
}

void AllocationTable::remove(Session &S, const AllocationList &Removed,
                             bool DeviceWorks, StackDepot::Id FreedAt) {
  std::vector<std::pair<Allocation *, bool>> Examined;
  for (const std::shared_ptr<Allocation> &A : Removed)
    if (startingAt(A->Begin) == A)
      Examined.emplace_back(A.get(),
                            Erasure::eraseOrReport(S, A, DeviceWorks, FreedAt));
  // Routes use the origins on the map, so the findings must be finished before
  // the allocations leave it.
  S->Findings.flush(S);
  for (auto [A, IsClean] : Examined)
    forget(S, *A, IsClean || !DeviceWorks);
}

std::shared_ptr<Allocation>
AllocationTable::free(Session &S, const void *Pointer,
                      std::initializer_list<Allocation::KindTy> Kinds) {
  std::shared_ptr A = startingAt(addressOf(Pointer));
  if (!A || !S->Mode.isActive() || std::ranges::count(Kinds, A->Kind) == 0)
    return nullptr;
  using enum VendorApi::WaitResult;
  // Unlike a free, an unmap is allowed beside any stream capture.
  VendorApi::WaitResult Outcome =
      A->IsPooled ? Done
                  : S->Contexts.waitForContext(S, A->Owner,
                                               A->Kind != Allocation::Mapped);
  // The vendor will refuse the program's own free too, so the memory stays in
  // use.
  if (Outcome == Refused)
    return A;
  if (!S->Mode.isActive())
    return nullptr;
  if (A->IsPooled)
    ContextTable::collect(S);
  remove(S, {A}, Outcome == Done, S.CallStack);
  if (!A->IsPooled && S->Map)
    S.unlocked([&] { S->Vendor.releaseDiscarded(A->Owner); });
  return nullptr;
}

} // namespace gputaint
