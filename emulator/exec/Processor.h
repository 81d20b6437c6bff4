//===- Processor.h - Runs one block at a time, on fibers --------*- C++ -*-===//
//
// A Processor stands for one multiprocessor of a GPU, and uses one host thread.
// It owns shared and local memory, which keep their contents from one block and
// kernel to the next, so that residue can be observed.
//
// The threads of a block take turns. A fiber runs one thread after another
// until one has to wait, and only then does another fiber start. A kernel that
// never waits therefore needs no switch at all.
//
//   unstarted --> running --> exited
//                  |   ^
//                  v   |
//              waiting --> ready
//
// A thread waits at a barrier, at a warp collective, or at a meeting of its
// warp's lanes, which Reconvergence.cpp describes. When no thread can run, the
// scheduler releases lanes that have been giving way to others. If there are
// none, the block has deadlocked.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_PROCESSOR_H
#define GPUTAINT_EMULATOR_EXEC_PROCESSOR_H

#include "emulator/exec/Collectives.h"
#include "emulator/exec/Fiber.h"
#include "emulator/exec/GuardedPages.h"
#include "emulator/exec/Launch.h"

#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace gputaint::emu {

class Processor {
public:
  Processor(unsigned Number, unsigned Count);

  /// Prepares to run blocks of \p Work. A block is abandoned once \p Stop is
  /// set, which happens when another block has faulted.
  void begin(const Launch &Work, const std::atomic<bool> &Stop);
  std::optional<Fault> runBlock(uint64_t Number);
  /// Copies the residue in the shared and local memory of \p Other into this
  /// processor's.
  void mergeResidue(const Processor &Other) {
    SharedMemory.mergeResidue(Other.SharedMemory);
    LocalMemory.mergeResidue(Other.LocalMemory);
  }
  /// Returns whether, since begin(), lanes have gone on without the rest of
  /// their warp where a GPU might not have let them.
  bool brokeLockstep() const { return BrokeLockstep; }

  /// Returns the processor on which the calling kernel thread runs.
  static Processor &current() { return *Current; }
  ThreadState &thread() { return Running->State; }

  /// \name Called by kernel threads
  /// @{
  ///
  /// Arrives at barrier \p Id and, with \p Wait, waits until it completes. That
  /// takes \p Count threads, or the whole block if \p Count is 0. Returns how
  /// many arrived, and in the upper half how many had \p Predicate set.
  uint64_t barrier(uint32_t Id, uint32_t Count, bool Predicate, bool Wait);
  /// Waits for the lanes in \p Mask, and returns the caller's result.
  uint64_t collective(LaneMask Mask, const LaneInput &Input);
  /// Waits at the meeting numbered \p Place, and returns the lanes that go on
  /// together. \p Written is the address of the store that follows, or 0.
  LaneMask reconverge(uint32_t Place, Meeting Why, uint64_t Written);
  /// Lets other threads run now and then, in case the caller is waiting for one
  /// of them. With \p MaySpin, the rest of the caller's warp eventually stops
  /// waiting for the caller.
  void poll(bool MaySpin);
  /// Lets all other threads run first, because the caller waits for one of
  /// them.
  void yield();
  void switchAtRandom();
  /// Adds \p Bytes to the stack that the thread has used, and faults if that
  /// exceeds the program's limit. \p Bytes is negative when a call returns.
  void chargeStack(int32_t Bytes);
  [[noreturn]] void exitThread();
  [[noreturn]] void fail(Fault::KindTy Kind, const std::string &What);
  /// @}

private:
  struct Thread {
    ThreadState State{};
    /// The fiber that runs the thread, or null before its start and after its
    /// end.
    Fiber *OnFiber = nullptr;
    Continuation Suspended = nullptr;
    LaneMask WaitMask = 0;
    uint32_t StackUsed = 0;
    /// The number of reads that may be part of a spin, since the last
    /// store.
    uint32_t Polls = 0;
    uint64_t Result = 0;
  };
  struct LaneStates {
    LaneMask Live = 0;
    /// The lanes that are blocked at a collective, at a barrier and at a
    /// meeting.
    LaneMask Waiting = 0, AtBarrier = 0, Parked = 0;
    /// Both are subsets of Parked. Yielding lanes go on only when nothing else
    /// in the block can run. AtCrossLane are those at a Meeting::CrossLane.
    LaneMask Yielding = 0, AtCrossLane = 0;
    /// The lanes that poll() has suspended, which are at no meeting.
    LaneMask Polling = 0;
    /// The lanes that seem to spin. Lanes at later places do not wait for them.
    LaneMask Spinning = 0;
    /// How often lanes have polled while others of the warp were parked.
    uint32_t PollsWaited = 0;
  };
  struct Warp : LaneStates {
    /// Returns whether some lanes are parked, and all the others are blocked
    /// too.
    bool isStuck() const {
      return Parked && (Parked | Waiting | AtBarrier) == Live;
    }
    /// Returns those of the parked lanes \p Among that are earliest in the
    /// code.
    LaneMask earliest(LaneMask Among) const;

    std::array<uint64_t, MaxWarpSize> Places{};
    std::array<LaneInput, MaxWarpSize> Inputs;
  };
  struct Barrier {
    uint32_t Arrived = 0, Count = 0, Votes = 0;
    std::vector<Thread *> Waiters;
    /// For each warp, the lanes that have arrived.
    std::array<LaneMask, MaxBlockThreads / NVIDIAWarpSize> Lanes{};
  };

  static LaneMask laneBit(unsigned Lane) { return LaneMask(1) << Lane; }
  template <typename Fn> static void forEachLane(LaneMask Mask, Fn Visit) {
    for (; Mask; Mask &= Mask - 1)
      Visit(unsigned(std::countr_zero(Mask)));
  }

  void describeLaunch();
  void schedule();
  Thread *takeReady();
  /// Makes \p Next the running thread, and returns the continuation that
  /// resumes or starts it. If \p Next is null, returns that of the scheduler.
  Continuation enter(Thread *Next);
  /// The body of every fiber. It runs threads until all have been started.
  [[noreturn]] void runThreads();
  void suspend();
  void retire(Thread &Done);
  bool isComplete(const Barrier &B) const;
  void releaseBarrier(Barrier &B);
  void releaseCollective(unsigned WarpIndex, LaneMask Mask);
  void noteProgress();
  void notePoll(bool MaySpin);
  void releaseGroup(unsigned WarpIndex, LaneMask Group);
  /// Releases the earliest lanes of a stuck warp, unless they must first give
  /// way to the other warps.
  void advanceWarp(unsigned WarpIndex);
  void releaseParked(unsigned WarpIndex);
  void recordFault(Fault::KindTy Kind, const std::string &What);

  __attribute__((
      tls_model("initial-exec"))) static inline thread_local Processor *Current;

  GuardedPages SharedMemory, LocalMemory;
  BlockState Block{};
  const Launch *Work = nullptr;
  const std::atomic<bool> *Stop = nullptr;

  std::vector<Thread> Threads;
  std::vector<Warp> Warps;
  std::array<Barrier, BarrierCount> Barriers;
  std::vector<std::unique_ptr<Fiber>> Fibers;
  std::vector<Fiber *> IdleFibers;

  Continuation Scheduler = nullptr;
  Thread *Running = nullptr;
  std::deque<Thread *> Ready;
  std::vector<Thread *> Polling;
  uint32_t NextUnstarted = 0, Live = 0, AtBarriers = 0, Polls = 0;
  /// Set once lanes have waited too long. From then on, every lane that polls
  /// is taken to be spinning.
  bool AssumesSpinning = false;
  bool BrokeLockstep = false;
  std::minstd_rand Random;
  std::optional<Fault> Failure;
};

} // namespace gputaint::emu

#endif
