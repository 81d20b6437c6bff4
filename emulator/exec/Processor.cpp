//===- Processor.cpp - Runs one block at a time, on fibers ----------------===//

#include "emulator/exec/Processor.h"

#include "emulator/exec/Signals.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace gputaint::emu {

namespace {

/// The distance between the local memories of two threads. The odd number of
/// extra cache lines keeps their frames out of the same cache sets.
constexpr size_t LocalStride = LocalBytesPerThread + (5 * 64);

/// Resumes \p Next, and abandons the running fiber for good.
[[noreturn]] void leaveFor(Continuation Next) {
  Continuation Unused = nullptr;
  switchStacks(Unused, Next);
  __builtin_unreachable();
}

} // namespace

Processor::Processor(unsigned Number, unsigned Count)
    : SharedMemory(SharedWindowBytes),
      LocalMemory(LocalStride * MaxBlockThreads) {
  Block.Processor = Number;
  Block.Processors = Count;
  Block.Shared = SharedMemory.data();
}

void Processor::describeLaunch() {
  std::ranges::copy(Work->Block, Block.Size);
  std::ranges::copy(Work->Grid, Block.GridSize);
  Block.Implicit.DynamicSharedBytes = Block.DynamicSharedBytes =
      Work->DynamicSharedBytes;
  Block.TotalSharedBytes = Work->StaticSharedBytes + Work->DynamicSharedBytes;
  Block.Launch = Work->GridId;
  Block.Workspace = Work->Cooperative ? &Work->Workspace : nullptr;
  Block.Packet = &Work->Packet;
  Block.Implicit.Dimensions = 3;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Block.Implicit.BlockSize[Axis] = Work->Block[Axis];

    Block.Implicit.GridSize[Axis] = Work->Grid[Axis];
  }
}

void Processor::begin(const Launch &NewWork, const std::atomic<bool> &NewStop) {
  Work = &NewWork;
  Stop = &NewStop;
  AssumesSpinning = BrokeLockstep = false;
  describeLaunch();

  Threads.assign(Work->threads(), Thread());
  Warps.resize((Threads.size() + Work->WarpSize - 1) / Work->WarpSize);
  for (uint32_t I = 0; I < Threads.size(); ++I) {
    ThreadState &State = Threads[I].State;
    State.Index[0] = I % Block.Size[0];
    State.Index[1] = I / Block.Size[0] % Block.Size[1];
    State.Index[2] = I / Block.Size[0] / Block.Size[1];
    State.Lane = I % Work->WarpSize;
    State.Warp = I / Work->WarpSize;
    State.Local = LocalMemory.data() + (I * LocalStride);
    State.Block = &Block;
  }
}

std::optional<Fault> Processor::runBlock(uint64_t Number) {
  Block.Index[0] = Number % Block.GridSize[0];
  Block.Index[1] = Number / Block.GridSize[0] % Block.GridSize[1];
  Block.Index[2] = Number / Block.GridSize[0] / Block.GridSize[1];
  Live = Threads.size();
  NextUnstarted = AtBarriers = 0;
  for (uint32_t I = 0; I < Warps.size(); ++I) {
    uint32_t Lanes = std::min(Work->WarpSize, Live - (I * Work->WarpSize));
    static_cast<LaneStates &>(Warps[I]) = {~LaneMask(0) >>
                                           (MaxWarpSize - Lanes)};
  }
  for (Barrier &B : Barriers) {
    B.Arrived = B.Votes = 0;
    B.Waiters.clear();
    B.Lanes = {};
  }
  if (Work->Seed) {
    Random.seed((*Work->Seed * 1000003) + Number + 1);
    for (Thread &T : Threads)
      Ready.push_back(&T);
    NextUnstarted = Live;
  }

  Current = this;
  if (!runCatchingBadAccess([this] { schedule(); }))
    recordFault(Fault::BadAddress, "accessed an invalid or misaligned address");
  if (Live != 0) {
    // The block was cut short, so some fibers are suspended inside the kernel
    // and cannot be reused.
    Fibers.clear();
    IdleFibers.clear();
    Ready.clear();
    Polling.clear();
  }
  return std::exchange(Failure, std::nullopt);
}

void Processor::schedule() {
  while (Live != 0 && !Failure) {
    if (Thread *Next = takeReady()) {
      switchStacks(Scheduler, enter(Next));
      continue;
    }
    if (Stop->load(std::memory_order_relaxed))
      return;
    for (unsigned I = 0; I < Warps.size(); ++I)
      releaseParked(I);
    if (Work->Cooperative && Ready.empty())
      std::this_thread::yield();
    Ready.insert(Ready.end(), Polling.begin(), Polling.end());
    Polling.clear();
    if (Ready.empty()) {
      Running = &*std::ranges::find_if(
          Threads, [](const Thread &T) { return T.OnFiber != nullptr; });
      recordFault(Fault::Deadlock,
                  "waits at a barrier or warp collective that cannot complete");
    }
  }
}

Processor::Thread *Processor::takeReady() {
  if (Ready.empty())
    return NextUnstarted < Threads.size() ? &Threads[NextUnstarted++] : nullptr;
  if (Work->Seed)
    std::swap(Ready.front(), Ready[Random() % Ready.size()]);
  Thread *Next = Ready.front();
  Ready.pop_front();
  return Next;
}

Continuation Processor::enter(Thread *Next) {
  if (!Next)
    return Scheduler;
  Running = Next;
  if (Next->OnFiber)
    return Next->Suspended;
  if (IdleFibers.empty())
    IdleFibers.push_back(Fibers.emplace_back(std::make_unique<Fiber>()).get());
  Next->OnFiber = IdleFibers.back();
  IdleFibers.pop_back();
  return Next->OnFiber->restart([] { Current->runThreads(); });
}

void Processor::runThreads() {
  Fiber *Self = Running->OnFiber;
  for (;;) {
    Running->State.LocalUsed = Running->StackUsed = Running->Polls = 0;
    Work->Entry(Work->Arguments.data());
    if (NextUnstarted == Threads.size())
      exitThread();
    retire(*Running);
    Running = &Threads[NextUnstarted++];
    Running->OnFiber = Self;
  }
}

/// Removes \p Done from its block. A thread that has exited no longer counts at
/// a barrier or a collective, so this may release the others.
void Processor::retire(Thread &Done) {
  Done.OnFiber = nullptr;
  --Live;
  Warp &W = Warps[Done.State.Warp];
  W.Live &= ~laneBit(Done.State.Lane);
  forEachLane(W.Waiting, [&](unsigned Lane) {
    const Thread &Other = Threads[(Done.State.Warp * Work->WarpSize) + Lane];
    if (W.Waiting >> Lane & 1)
      releaseCollective(Done.State.Warp, Other.WaitMask);
  });
  if (AtBarriers != 0)
    for (Barrier &B : Barriers)
      releaseBarrier(B);
  if (W.isStuck())
    advanceWarp(Done.State.Warp);
}

void Processor::suspend() {
  if (Warps[Running->State.Warp].isStuck())
    advanceWarp(Running->State.Warp);
  Thread &Self = *Running;
  if (Thread *Next = takeReady(); Next != &Self)
    switchStacks(Self.Suspended, enter(Next));
}

uint64_t Processor::barrier(uint32_t Id, uint32_t Count, bool Predicate,
                            bool Wait) {
  if (Id >= BarrierCount)
    fail(Fault::Trap, "used a barrier number above 15");
  Thread &Self = *Running;
  Barrier &B = Barriers[Id];
  B.Count = Count;
  B.Votes += Predicate;
  ++B.Arrived;
  B.Lanes[Self.State.Warp] |= laneBit(Self.State.Lane);
  ++AtBarriers;
  noteProgress();
  if (Wait) {
    B.Waiters.push_back(&Self);
    Warps[Self.State.Warp].AtBarrier |= laneBit(Self.State.Lane);
  }
  releaseBarrier(B);
  if (Wait)
    suspend();
  return Self.Result;
}

/// Returns whether enough threads have arrived at \p B. As on a GPU, a barrier
/// with a count counts whole warps: a warp adds its full size once all its
/// lanes that have not exited are there.
bool Processor::isComplete(const Barrier &B) const {
  if (B.Count == 0)
    return B.Arrived >= Live;
  uint32_t Count = 0;
  for (size_t Index = 0; Index < Warps.size(); ++Index)
    if (B.Lanes[Index] != 0 && (Warps[Index].Live & ~B.Lanes[Index]) == 0)
      Count += Work->WarpSize;
  return Count >= B.Count;
}

void Processor::releaseBarrier(Barrier &B) {
  if (B.Arrived == 0 || !isComplete(B))
    return;
  for (Thread *Waiter : B.Waiters) {
    Waiter->Result = B.Arrived | uint64_t(B.Votes) << 32;
    Warps[Waiter->State.Warp].AtBarrier &= ~laneBit(Waiter->State.Lane);
    Ready.push_back(Waiter);
  }
  AtBarriers -= B.Arrived;
  B.Arrived = B.Votes = 0;
  B.Waiters.clear();
  B.Lanes = {};
}

uint64_t Processor::collective(LaneMask Mask, const LaneInput &Input) {
  Thread &Self = *Running;
  if (!(Mask >> Self.State.Lane & 1))
    fail(Fault::Trap, "is not in the mask of its own warp collective");
  Warp &W = Warps[Self.State.Warp];
  W.Inputs[Self.State.Lane] = Input;
  W.Waiting |= laneBit(Self.State.Lane);
  Self.WaitMask = Mask;
  releaseCollective(Self.State.Warp, Mask);
  suspend();
  return Self.Result;
}

void Processor::releaseCollective(unsigned WarpIndex, LaneMask Mask) {
  Warp &W = Warps[WarpIndex];
  Thread *Lanes = &Threads[size_t(WarpIndex) * Work->WarpSize];
  LaneMask Members = Mask & W.Live;
  if (Members & ~W.Waiting)
    return;
  bool Agree = true;
  WarpOp Op = W.Inputs[std::countr_zero(Members)].Op;
  forEachLane(Members, [&](unsigned Lane) {
    Agree &=
        (Lanes[Lane].WaitMask & W.Live) == Members && W.Inputs[Lane].Op == Op;
  });
  if (!Agree)
    return;
  forEachLane(Members, [&](unsigned Lane) {
    Lanes[Lane].Result = evaluateCollective(
        std::span(W.Inputs).first(Work->WarpSize), Members, Lane);
    Ready.push_back(&Lanes[Lane]);
  });
  W.Waiting &= ~Members;
}

void Processor::switchAtRandom() {
  if (Random() % 4 != 0)
    return;
  Ready.push_back(Running);
  suspend();
}

void Processor::chargeStack(int32_t Bytes) {
  Running->StackUsed += Bytes;
  if (Running->StackUsed > Work->StackLimit)
    fail(Fault::StackOverflow,
         llvm::formatv("overflowed its stack of {0} bytes", Work->StackLimit));
}

void Processor::exitThread() {
  Fiber *Self = Running->OnFiber;
  retire(*Running);
  // This code is still running on the fiber, so the fiber may become idle only
  // after the next thread has been given one.
  Continuation Next = enter(takeReady());
  IdleFibers.push_back(Self);
  leaveFor(Next);
}

void Processor::fail(Fault::KindTy Kind, const std::string &What) {
  recordFault(Kind, What);
  leaveFor(Scheduler);
}

void Processor::recordFault(Fault::KindTy Kind, const std::string &What) {
  const uint32_t *Index = Running->State.Index;
  Failure = Fault{
      Kind, llvm::formatv("thread ({0},{1},{2}) of block ({3},{4},{5}) {6}",
                          Index[0], Index[1], Index[2], Block.Index[0],
                          Block.Index[1], Block.Index[2], What)};
}

} // namespace gputaint::emu
