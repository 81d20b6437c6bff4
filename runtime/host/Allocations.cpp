//===- Allocations.cpp - The memory that the program allocates ------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

#include <algorithm>
#include <utility>

namespace gputaint {

Location Tracker::locate(const void *Pointer, uint64_t Size) const {
  auto Address = reinterpret_cast<uint64_t>(Pointer);
  auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return {};
  const auto &[Begin, A] = *std::prev(After);
  uint64_t Offset = Address - Begin;
  return Offset < A->Size && Size <= A->Size - Offset ? Location{A, Offset}
                                                      : Location{};
}

bool Tracker::overlapsAllocation(const void *Pointer, uint64_t Size) const {
  auto Address = reinterpret_cast<uint64_t>(Pointer);
  auto Next = Allocations.lower_bound(Address);
  return locate(Pointer, 1) ||
         (Next != Allocations.end() && Next->first - Address < Size);
}

void Tracker::remember(const std::shared_ptr<Allocation> &A) {
  Allocations[A->Begin] = A;
  if (A->Alias)
    Allocations[A->Alias] = A;
  if (A->isOnHost())
    return;
  for (SourceRule &Rule : Rules)
    if (Rule.Kind == SourceRule::All ||
        (A->Kind == Allocation::Symbol
             ? Rule.matchesSymbol(A->Name)
             : (Rule.Kind == SourceRule::Index && A->isIndexed() &&
                Rule.Number == A->Index) ||
                   (Rule.Kind == SourceRule::Site &&
                    Rule.matchesSite(Stacks.read(A->MadeAt)))))
      A->Rules.push_back(&Rule);
}

std::vector<uint64_t> Tracker::forget(Allocation &A, bool IsClean) {
  std::vector<uint64_t> Memory =
      Map ? Map->detach(A, IsClean) : std::vector<uint64_t>();
  Graph.release(A.Node);
  // Registered memory goes back to being ordinary, with its marks.
  if (A.Kind == Allocation::Registered)
    Secrets.move(A.hostAddress(), A.rangeOnMap());
  else
    Secrets.assign(A.rangeOnMap(), {});
  uint64_t Begin = A.Begin;
  Allocations.erase(A.Alias);
  Allocations.erase(Begin);
  return Memory;
}

/// Puts \p A on the map, or says why it cannot.
bool Tracker::attach(Allocation &A) {
  using Outcome = DeviceMap::Outcome;
  Outcome Result = Map ? Map->attach(A) : Outcome::NoMemory;
  if (Result == Outcome::Done) {
    // The next launch updates the device. One that is running may get the new
    // address through memory, with no further call.
    if (LaunchesBegun != LaunchesOver || HasUnseenLaunches)
      Map->update();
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

bool Tracker::allocated(void *Pointer, uint64_t Size, Allocation::KindTy Kind) {
  Lock Held(Mutex);
  if (!Pointer || Size == 0 || Finished)
    return true;
  auto A = std::make_shared<Allocation>();
  A->Owner = Device.current();
  bool IsOpen = open(A->Owner), Started = start();
  A->Born = LaunchesOver;
  A->Kind = Kind;
  A->Size = Size;
  A->Begin = reinterpret_cast<uint64_t>(Pointer);
  if (Started && !IsOpen) {
    if (!A->isOnHost() && Kind != Allocation::Managed) {
      NextIndex += A->isIndexed();
      reportUntracked("memory on a device that is not a peer of the others is "
                      "neither tracked nor erased");
      return true;
    }
    A->Owner = Device.opened().front();
  }
  if (uint64_t Mapped = A->isOnHost() ? Device.mappedAddress(Pointer) : 0;
      Mapped && Mapped != A->Begin)
    A->Alias = std::exchange(A->Begin, Mapped);

  A->MadeAt = Stacks.capture();
  A->Label = A->isOnHost() ? "pinned host memory" : "an array";
  if (A->isIndexed())
    A->Label = "allocation " + std::to_string(NextIndex);
  A->Node = Graph.add({Flows::Node::Buffer, A->Label, A->MadeAt});
  if (tracking() && !attach(*A)) {
    Graph.release(A->Node);
    return false;
  }
  if (A->isIndexed())
    A->Index = NextIndex++;
  if (Kind == Allocation::Registered)
    Secrets.move(A->Begin, {A->hostAddress(), A->hostAddress() + Size});
  else
    Secrets.assign(A->rangeOnMap(), {});
  remember(A);
  if (Settings.Verbosity > 1)
    say(describe(*A));
  if (tracking() && (A->isOnHost() || Kind == Allocation::Managed))
    adoptHostMarks(Held, A);
  return true;
}

/// Memory that was just registered keeps its marks. Any on new memory are
/// stale.
void Tracker::adoptHostMarks(Lock &Held, const std::shared_ptr<Allocation> &A) {
  uint64_t Host = A->hostAddress();
  bool Done = true;
  if (A->Kind == Allocation::Registered && HostTaint.overlaps(Host, A->Size))
    Done = writeTaint(Held, {A, 0}, HostTaint.read(Host, A->Size),
                      Device.ownStream(), false) &&
           Device.synchronize(Device.ownStream());
  if (A->Kind == Allocation::Registered && HostAllowed.overlaps(Host, A->Size))
    for (auto [Begin, End] : HostAllowed.read(Host, A->Size).ranges())
      Done &= Map->setGuard({A, Begin}, End - Begin, false) ==
              DeviceMap::Outcome::Done;
  if (!Done)
    reportUntracked(
        "the marks on registered memory could not be put on the taint map");
  HostTaint.clear(Host, A->Size);
  if (A->Kind != Allocation::Registered)
    HostAllowed.clear(Host, A->Size);
}

void Tracker::freeing(const void *Pointer,
                      std::initializer_list<Allocation::KindTy> Kinds,
                      std::optional<Stream> After) {
  Lock Held(Mutex);
  Location At = locate(Pointer, 1);
  if (!At || At.Offset != 0 ||
      std::ranges::find(Kinds, At.In->Kind) == Kinds.end())
    return;
  bool IsClean = false;
  if (start()) {
    bool Works = wait(Held, After);
    if (locate(Pointer, 1).In != At.In)
      return;
    IsClean = settle(At.In, Works, Stacks.capture());
  }
  std::vector<uint64_t> Memory = forget(*At.In, IsClean);
  Held.unlock();
  for (uint64_t Each : Memory)
    Device.release(Each);
}

std::optional<Marks> Tracker::unmapping(const void *Pointer) {
  Lock Held(Mutex);
  bool Works = start() && wait(Held, std::nullopt);
  Location At = locate(Pointer, 1);
  if (!At)
    return std::nullopt;
  std::optional<Marks> Left = Marks();
  if (tracking() && Map) {
    std::optional<Bits> Taint =
        Works ? Map->readTaint(At, At.In->Size) : std::nullopt;
    Left = Marks{Taint.value_or(Bits(At.In->Size, SecretsLive)),
                 Secrets.of({At.address(), At.In->Size})};
    Results.addAllocation(
        At.In->Index, {At.In->Size, 0, Left->Bytes.ranges(), At.In->MadeAt});
  }
  for (uint64_t Memory : forget(*At.In))
    Device.release(Memory);
  return tracking() && !erasesWhole() && !Left->Bytes.any() ? std::nullopt
                                                            : Left;
}

void Tracker::remapped(const void *Pointer, const Marks &Taint) {
  Lock Held(Mutex);
  if (!Taint.Bytes.any())
    return;
  Location At = locate(Pointer, Taint.Bytes.size());
  if (At)
    Secrets.assign(At.rangeOnMap(Taint.Bytes.size()), Taint.Secrets);
  if (!At || !writeTaint(Held, At, Taint.Bytes, Device.ownStream(), false) ||
      !wait(Held, Device.ownStream()))
    reportUntracked(
        "memory that holds secrets was mapped again in other parts");
}

void Tracker::describeImage(uint64_t Key, std::optional<abi::Image> Layout) {
  Lock Held(Mutex);
  if (tracking() && start())
    Map->describeImage(Key, Layout);
}

uint64_t Tracker::firstPart(const void *Pointer, uint64_t Size) {
  Lock Held(Mutex);
  Location At = locate(Pointer, 1);
  return At && At.In->Kind == Allocation::Mapped &&
                 Allocations.contains(At.In->Begin + At.In->Size)
             ? std::min(Size, At.In->Size - At.Offset)
             : Size;
}

} // namespace gputaint
