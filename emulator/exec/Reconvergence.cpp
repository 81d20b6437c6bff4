//===- Reconvergence.cpp - Which lanes of a warp go on next ---------------===//
//
// On a GPU the lanes of a warp run together. Here each lane runs alone, from
// one meeting to the next, and parks there. Once no lane of the warp can run,
// those that are parked at the earliest place in the code go on together, and
// so catch up with the others. That is the order in which a GPU runs a warp
// that has diverged. jit/SchedulingPoints.cpp adds the meetings and numbers
// them.
//
// Lanes at an early place may be spinning until a lane at a later one acts. An
// NVIDIA card then lets the later lanes run, and so does the emulator. An AMD
// wave would hang. For AMD, and wherever it cannot tell a spin from work, the
// emulator lets the later lanes run only after a long time, and prints a
// warning for the launch.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Processor.h"

namespace gputaint::emu {

namespace {

constexpr uint32_t PollsPerSwitch = 256;
/// A lane that polls this often without a store is taken to be spinning.
constexpr uint32_t PollsOfASpin = 256;
/// Lanes wait for at most this many polls by the rest of their warp.
constexpr uint32_t MaxPollsWaited = 1 << 22;

} // namespace

LaneMask Processor::reconverge(uint32_t Place, Meeting Why, uint64_t Written) {
  Thread &Self = *Running;
  Warp &W = Warps[Self.State.Warp];
  LaneMask Lane = laneBit(Self.State.Lane);
  if (Written && Written - reinterpret_cast<uint64_t>(Self.State.Local) >=
                     LocalBytesPerThread)
    noteProgress();
  else if (Why == Meeting::Volatile || Why == Meeting::Spin)
    notePoll(Why == Meeting::Spin);
  // A lane that is deeper in a recursion counts as earlier, wherever it is in
  // the code, since the others must wait for it to return.
  W.Places[Self.State.Lane] = ~Self.State.LocalUsed << 32 | Place;
  W.Parked |= Lane;
  if (Why != Meeting::Access)
    W.Yielding |= Lane;
  if (Why == Meeting::CrossLane)
    W.AtCrossLane |= Lane;
  suspend();
  return Self.Result;
}

void Processor::noteProgress() {
  Running->Polls = 0;
  Warps[Running->State.Warp].Spinning &= ~laneBit(Running->State.Lane);
}

void Processor::notePoll(bool MaySpin) {
  Warp &W = Warps[Running->State.Warp];
  ++W.PollsWaited;
  Running->Polls += MaySpin;
  if (AssumesSpinning ||
      (Running->Polls >= PollsOfASpin && Work->YieldsToSpins))
    W.Spinning |= laneBit(Running->State.Lane);
}

void Processor::poll(bool MaySpin) {
  notePoll(MaySpin);
  if (++Polls % PollsPerSwitch != 0)
    return;
  Warps[Running->State.Warp].Polling |= laneBit(Running->State.Lane);
  yield();
}

void Processor::yield() {
  Polling.push_back(Running);
  suspend();
}

LaneMask Processor::Warp::earliest(LaneMask Among) const {
  uint64_t Place = UINT64_MAX;
  LaneMask Group = 0;
  forEachLane(Among, [&](unsigned Lane) {
    if (Places[Lane] < Place)
      Place = Places[Lane], Group = 0;
    if (Places[Lane] == Place)
      Group |= laneBit(Lane);
  });
  return Group;
}

void Processor::releaseGroup(unsigned WarpIndex, LaneMask Group) {
  Warp &W = Warps[WarpIndex];
  Thread *Lanes = &Threads[size_t(WarpIndex) * Work->WarpSize];
  // The group goes to the front of the ready threads, so that the warp keeps
  // running while its stacks are in the cache.
  for (LaneMask Rest = Group; Rest;) {
    unsigned Lane = std::bit_width(Rest) - 1;
    Rest &= ~laneBit(Lane);
    Lanes[Lane].Result = Group;
    Ready.push_front(&Lanes[Lane]);
  }
  W.Parked &= ~Group;
  W.Yielding &= ~Group;
  W.AtCrossLane &= ~Group;
  if (!W.Parked)
    W.PollsWaited = 0;
}

void Processor::advanceWarp(unsigned WarpIndex) {
  Warp &W = Warps[WarpIndex];
  LaneMask Group = W.earliest(W.Parked);
  if (!(Group & (W.Yielding | W.Spinning)))
    releaseGroup(WarpIndex, Group);
  else if (!(Group & W.Yielding))
    releaseParked(WarpIndex);
}

/// Releases the earliest lanes of a warp. While those are spinning, it releases
/// the next ones too, since the spin may be waiting for them.
void Processor::releaseParked(unsigned WarpIndex) {
  Warp &W = Warps[WarpIndex];
  if (!W.Parked)
    W.PollsWaited = 0;
  AssumesSpinning |= W.PollsWaited > MaxPollsWaited;
  LaneMask Earlier = std::exchange(W.Polling, 0);
  for (LaneMask Rest = W.Parked; Rest && !(Earlier & ~W.Spinning);) {
    LaneMask Group = W.earliest(Rest);
    Rest &= ~Group;
    // A cross-lane operation waits for every lane that may still come.
    if (Group & W.AtCrossLane && Earlier)
      continue;
    BrokeLockstep |= Earlier && AssumesSpinning;
    releaseGroup(WarpIndex, Group);
    Earlier |= Group;
  }
}

} // namespace gputaint::emu
