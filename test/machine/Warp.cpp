//===- Warp.cpp - Splits and joins the paths of a warp ----------------------------------------===//

#include "test/machine/Warp.h"

#include <algorithm>

using namespace llvm;

namespace gputaint::machine {

Warp::Warp() {
  Registers.fill(broadcast(FreshWord));
  Registers[ZeroRegister] = {};
  Uniforms.fill(FreshWord);
  Uniforms[ZeroUniform] = 0;
  Predicates[0].fill(FreshWord);
  Predicates[0][TruePredicate] = AllLanes;
  Predicates[1].fill(AllLanes);
}

void Warp::start(unsigned Index, Mask Lanes, uint64_t Entry, uint32_t StackBytes) {
  Number = Index;
  Live = Lanes;
  Paths = {{Lanes, Entry}};
  Tickets = {};
  Meetings.assign(1, 0);
  Written = {};
  Yields = 0;
  for (std::vector<uint8_t> &Stack : Stacks)
    if (Stack.size() < StackBytes)
      Stack.insert(Stack.begin(), StackBytes - Stack.size(), FreshByte);
}

Path *Warp::schedule() {
  Path *Found = find_if(Paths, [](const Path &P) { return P.State == Path::Ready; });
  if (Found == Paths.end())
    return nullptr;
  if (Found != Paths.begin())
    std::rotate(Paths.begin(), Found, Found + 1);
  return &current();
}

void Warp::divert(const Path &To) {
  assert((To.Lanes & ~current().Lanes) == 0 && "only running lanes can be diverted");
  if (To.Lanes == current().Lanes) {
    current() = To;
  } else if (To.Lanes != 0) {
    current().Lanes &= ~To.Lanes;
    Paths.push_back(To);
  }
}

void Warp::retire(Mask Lanes) {
  Live &= ~Lanes;
  current().Lanes &= ~Lanes;
  if (current().Lanes == 0)
    Paths.erase(Paths.begin());
  reconverge();
}

void Warp::yield() {
  std::rotate(Paths.begin(), Paths.begin() + 1, Paths.end());
  // The lanes may be spinning on a lock whose holder waits for them at a BSYNC. The hardware then
  // lets the holder go on alone. Doing so rarely keeps ordinary loops converged.
  constexpr unsigned YieldsPerRelease = 1024;
  if (++Yields % YieldsPerRelease != 0)
    return;
  Mask Stuck = 0;
  for (const Path &P : Paths)
    if (P.State == Path::AtConvergence) {
      Meetings[P.Awaited] &= ~P.Lanes;
      Stuck |= P.Lanes;
    }
  release(Stuck);
}

Mask Warp::waiting(Path::StateTy State, uint32_t Awaited) const {
  Mask Lanes = 0;
  for (const Path &P : Paths)
    if (P.State == State && P.Awaited == Awaited)
      Lanes |= P.Lanes;
  return Lanes;
}

void Warp::reconverge() {
  auto Group = [&](const Path &P) {
    bool IsNamed = P.State == Path::AtWarpSync;
    return P.Lanes | ((IsNamed ? P.Awaited : Meetings[P.Awaited]) & Live);
  };
  auto IsComplete = [&](const Path &P) {
    if (P.State != Path::AtConvergence && P.State != Path::AtWarpSync)
      return false;
    // Two masks of WARPSYNC that differ only in lanes that have ended name the same group.
    Mask Arrived = 0;
    for (const Path &Other : Paths)
      if (Other.State == P.State &&
          (P.State == Path::AtWarpSync ? Group(Other) == Group(P) : Other.Awaited == P.Awaited))
        Arrived |= Other.Lanes;
    return (Group(P) & ~Arrived) == 0;
  };
  for (Path *P = find_if(Paths, IsComplete); P != Paths.end(); P = find_if(Paths, IsComplete))
    release(Group(*P));
}

void Warp::release(Mask Lanes) {
  for (Path *P = Paths.begin(); P != Paths.end(); ++P) {
    if ((P->Lanes & Lanes) == 0)
      continue;
    P->State = Path::Ready;
    for (Path &Other : make_range(P + 1, Paths.end()))
      if ((Other.Lanes & Lanes) != 0 && Other.Next == P->Next)
        P->Lanes |= std::exchange(Other.Lanes, 0);
  }
  erase_if(Paths, [](const Path &P) { return P.Lanes == 0; });
}

} // namespace gputaint::machine
