//===- Pools.cpp - Takes parts from the program's pools, and back ---------===//

#include "runtime/host/Pools.h"

#include "include/gputaint.h"
#include "runtime/host/Operators.h"
#include "runtime/host/Runtime.h"

namespace gputaint {

namespace {

Part::Moment now(Session &S) {
  return {S->Provenances.now(), S->Pending.now()};
}

Location locateAnywhere(Session &S, const void *Pointer, uint64_t Size) {
  Location At = S->Allocations.locate(Pointer, Size);
  return At ? At : S->Allocations.locateOutside(Pointer, Size);
}

/// Returns the allocations that a range lies in, or an empty list unless they
/// cover all of it. There are several only if the range spans adjacent mappings
/// (cuMemMap).
AllocationList allocationsOf(Session &S, uint64_t Address, uint64_t Size) {
  AllocationList Found;
  for (uint64_t Done = 0; Done < Size;) {
    const auto *Next = reinterpret_cast<const void *>(Address + Done);
    uint64_t Here = S->Allocations.sizeInFirstMapping(Next, Size - Done);
    Location At = locateAnywhere(S, Next, Here);
    if (!At || (Done != 0 && At.In->Kind != Allocation::Mapped))
      return {};
    Found.push_back(At.In);
    Done += Here;
  }
  return Found;
}

int refuse(std::string_view Problem) {
  say(concat("error: gputaint_pool_take: ", Problem));
  return GPUTAINT_BAD_PART;
}

/// Returns the position \p At, which is in the pool, as one in the part \p P.
Location placeIn(const std::shared_ptr<Part> &P, const Location &At) {
  return {P, At.rangeOnMap(0).Begin - P->Begin};
}

/// Whether a secret at \p Address, in the part \p P, is a finding. For a part
/// that has ended, this goes by the guards that it had at its end.
bool reports(Session &S, const Part &P, uint64_t Address) {
  if (P.isLive())
    return S->Map->guards().at(Address).Reported;
  return std::ranges::any_of(P.AtEnd, [&](const auto &Each) {
    auto [Run, Of] = Each;
    return Run.Begin <= Address && Address < Run.End && Of.Reported;
  });
}

/// Saves the guards of a part, and of those inside it, before they end.
/// Findings that are read later need them.
void recordGuards(Session &S, Part &Ending) {
  if (S->Map)
    Ending.forEach([&](Part &Each) {
      Each.AtEnd = listGuards(S->Map->guards(), Each.rangeOnMap());
    });
}

/// Returns the kind of session that taking or returning a part needs. The call
/// stack is only for reports, so it is captured only if the process tracks.
Session::Kind sessionKind() {
  return Runtime::get().Mode.tracks() ? Session::OnDeviceWithStack
                                      : Session::OnDevice;
}

} // namespace

/// Makes room for a new part by ending the live parts that \p Range covers,
/// which the pool has reused without returning them. Their bytes keep their
/// contents and their taint. Returns one of the codes of gputaint.h.
int PoolTable::makeRoom(Session &S, ByteRange Range) {
  auto HasPermissions = [&](const std::shared_ptr<Part> &Each) {
    return EndingPermissions::hasAny(S, *Each);
  };
  Parts::Room Found = All.roomFor(Range);
  // A take has no stream in which the old parts' permissions could end, so it
  // waits for all work that may depend on them.
  if (std::ranges::any_of(Found.Overlapped, HasPermissions)) {
    if (!S->Contexts.waitForAll(S))
      return GPUTAINT_DEVICE_ERROR;
    Found = All.roomFor(Range);
  }
  if (Found.Outer && Found.Outer->Depth + 1 == Parts::MaxDepth)
    return refuse(concat("parts lie at most ", Parts::MaxDepth, " deep"));
  for (const std::shared_ptr<Part> &Each : Found.Overlapped)
    if (Each->Begin < Range.Begin || Range.End < Each->rangeOnMap().End)
      return refuse(concat("the range overlaps one end of ", Each->DisplayName,
                           ", which has not been returned"));
  for (const std::shared_ptr<Part> &Each : Found.Overlapped) {
    recordGuards(S, *Each);
    if (HasPermissions(Each))
      EndingPermissions::endNow(S, *Each);
    All.end(Each, now(S));
  }
  return GPUTAINT_OK;
}

int PoolTable::take(Session &S, const void *Pointer, uint64_t Size,
                    const char *Name) {
  AllocationList Under = allocationsOf(S, addressOf(Pointer), Size);
  if (Under.empty()) {
    // The pool may be a variable of a module that has not been linked yet.
    for (int Context : std::set(S->Contexts.opened()))
      S->Modules.linkAll(S, Context);
    Under = allocationsOf(S, addressOf(Pointer), Size);
  }
  if (Under.empty())
    return GPUTAINT_BAD_ADDRESS;
  Location At = locateAnywhere(S, Pointer, 1);
  if (At.In->DeclaredSource)
    return refuse("a variable that is declared secret cannot be a pool");
  ByteRange Range = At.rangeOnMap(Size);
  if (int Error = makeRoom(S, Range))
    return Error;

  auto New = std::make_shared<Part>();
  New->Kind = Allocation::PoolPart;
  New->Pool = At.In;
  New->Begin = Range.Begin;
  New->Size = Size;
  New->Name = Name ? Name : "";
  New->DisplayName = !New->Name.empty() ? New->Name
                                        : concat("the part at byte ", At.Offset,
                                                 " of ", At.In->DisplayName);
  New->MadeAt = S.CallStack;
  New->Taken = now(S);
  if (S->Mode.tracks())
    New->Node = S->Diagram.part(New->DisplayName, S.CallStack, At.In->Node);
  if (S->Map && At.In->IsOnMap)
    New->OfPool = listGuards(S->Map->guards(), Range);
  for (const std::shared_ptr<Allocation> &Each : Under) {
    Each->HasParts = true;
    // A part that is taken inside a framework's operator may be its scratch
    // memory, whose taint is not followed. So the pool may hold unseen secrets.
    Each->HasUnseenSecrets |= operators::isRunning();
  }
  All.add(New);
  return S->Stale.onTake(S, New) ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

int PoolTable::giveBack(Session &S, const void *Pointer, Stream In) {
  Location At = locateAnywhere(S, Pointer, 1);
  std::shared_ptr Old = At ? All.startingAt(At.rangeOnMap(0).Begin) : nullptr;
  // A part that is itself a pool may start at the same address as its first
  // inner part. If that inner part is returned twice, the second call finds the
  // outer one, and must not erase the parts in it that are still in use.
  if (!Old || (Old->HasSharedStart && !Old->Inner.empty()))
    return GPUTAINT_BAD_PART;
  recordGuards(S, *Old);
  // If the stream is not valid, the part stays taken, and can be returned
  // again.
  if (S.Context < 0 || !S->Frees.returnPart(S, Old, In))
    return GPUTAINT_DEVICE_ERROR;
  if (Old->isLive())
    All.end(Old, now(S));
  return S->Stale.onReturn(S, *Old, In) ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

void PoolTable::forget(Session &S, const Allocation &Pool) {
  if (!Pool.HasParts)
    return;
  for (const std::shared_ptr<Part> &Each : All.outermostIn(Pool.rangeOnMap()))
    All.end(Each, now(S));
  S->Stale.forget(Pool.rangeOnMap());
}

void PoolTable::withdraw(Session &S, abi::LabelSet Label) const {
  All.forEach([&](Part &Each) {
    for (auto &[Run, Of] : Each.OfPool)
      if (Of.Allowed && (Of.Allowed & Label) == Label)
        Of = S->Map->guardOf(*Each.Pool, true, Of.Allowed & ~Label);
  });
}

Location PoolTable::narrow(const Location &At, uint64_t Size) const {
  std::shared_ptr Found = At && At.In->HasParts && Size != 0
                              ? All.holding(At.rangeOnMap(Size))
                              : nullptr;
  // An allocation that a stream has freed may have left its addresses to a new
  // pool.
  return Found && (Found->Pool == At.In || At.In->Kind == Allocation::Mapped)
             ? placeIn(Found, At)
             : At;
}

Location PoolTable::narrowLeak(Session &S, const Location &At,
                               const std::set<uint64_t> &Times) const {
  if (!At || !At.In->HasParts)
    return At;
  ByteRange Byte = At.rangeOnMap(1);
  std::shared_ptr<Part> Only;
  for (uint64_t Time : Times) {
    std::shared_ptr Then = All.heldAt(Byte, &Part::Moment::Work, Time);
    if (!Then || Then == Only || !reports(S, *Then, Byte.Begin))
      continue;
    // Several parts held the byte in turn, and the event does not say which of
    // them did when it leaked. So the finding names the pool.
    if (Only)
      return At;
    Only = Then;
  }
  return Only ? placeIn(Only, At) : At;
}

} // namespace gputaint

using namespace gputaint;

int __gputaint_pool_take(const void *P, size_t Size, const char *Name) {
  if (!Runtime::get().Mode.isActive())
    return GPUTAINT_INACTIVE;
  if (Size == 0)
    return GPUTAINT_OK;
  if (!P)
    return GPUTAINT_NULL_POINTER;
  if (Name && !isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  Session S(sessionKind());
  return S->Pools.take(S, P, Size, Name);
}

int __gputaint_pool_return(void *P, void *Stream) {
  if (!Runtime::get().Mode.isActive())
    return GPUTAINT_INACTIVE;
  if (!P)
    return GPUTAINT_NULL_POINTER;
  Session S(sessionKind());
  return S->Pools.giveBack(S, P, Stream);
}
