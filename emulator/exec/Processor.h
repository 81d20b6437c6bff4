//===- Processor.h - Runs one block at a time, on fibers --------*- C++ -*-===//
//
// A processor stands for one streaming multiprocessor. It owns shared and local
// memory, which keep their contents from one block and kernel to the next.
//
// A fiber runs thread after thread until one has to wait; only then does
// another fiber start. Threads wait at barriers, at warp collectives, and where
// the lanes of a warp meet, which Reconvergence.cpp describes.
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

  /// Prepares for blocks of \p Work. They stop early once \p Stop is set.
  void begin(const Launch &Work, const std::atomic<bool> &Stop);
  std::optional<Fault> runBlock(uint64_t Number);
  /// Takes over the residue in the shared and local memory of \p Other.
  void mergeResidue(const Processor &Other) {
    SharedMemory.mergeResidue(Other.SharedMemory);
    LocalMemory.mergeResidue(Other.LocalMemory);
  }
  /// Says whether lanes have left the rest of their warp behind since begin(),
  /// where a GPU might not have let them.
  bool brokeLockstep() const { return BrokeLockstep; }

  /// The processor on which the caller, a kernel thread, runs.
  static Processor &current() { return *Current; }
  ThreadState &thread() { return Running->State; }

  /// \name Called by kernel threads
  /// @{
  /// Returns the number of threads that arrived, and in the upper half the
  /// number whose \p Predicate was set. \p Count 0 means the whole block.
  uint64_t barrier(uint32_t Id, uint32_t Count, bool Predicate, bool Wait);
  uint64_t collective(LaneMask Mask, const LaneInput &Input);
  /// Returns the lanes that go on together. \p Written is the address of the
  /// store that follows, or 0.
  LaneMask reconverge(uint32_t Place, Meeting Why, uint64_t Written);
  /// Lets other threads run now and then, in case the caller waits for one.
  /// With \p MaySpin, the caller's own warp stops waiting for it in time.
  void poll(bool MaySpin);
  /// Lets all other threads run, because the caller waits for one of them.
  void yield();
  void switchAtRandom();
  /// Adds \p Bytes, which are negative after a call, to the thread's stack.
  void chargeStack(int32_t Bytes);
  [[noreturn]] void exitThread();
  [[noreturn]] void fail(Fault::KindTy Kind, const std::string &What);
  /// @}

private:
  struct Thread {
    ThreadState State{};
    Fiber *OnFiber = nullptr;
    Continuation Suspended = nullptr;
    LaneMask WaitMask = 0;
    uint32_t StackUsed = 0;
    /// This counts the reads that may be part of a spin, since the last store.
    uint32_t Polls = 0;
    uint64_t Result = 0;
  };
  struct LaneStates {
    LaneMask Live = 0;
    /// These lanes are blocked at a collective, a barrier or a meeting place.
    LaneMask Waiting = 0, AtBarrier = 0, Parked = 0;
    /// These parked lanes go on only when nothing else in the block can run.
    LaneMask Yielding = 0, AtCrossLane = 0;
    /// These lanes were interrupted in poll(), and are at no meeting place.
    LaneMask Polling = 0;
    /// Lanes at later places do not wait for these.
    LaneMask Spinning = 0;
    /// This counts the polls that parked lanes have waited for.
    uint32_t PollsWaited = 0;
  };
  struct Warp : LaneStates {
    /// Says whether some lanes are parked, and all others are blocked too.
    bool isStuck() const {
      return Parked && (Parked | Waiting | AtBarrier) == Live;
    }
    /// Returns those of the parked lanes \p Among that have the least place.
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
  /// Makes \p Next the running thread, and returns where it goes on. For null,
  /// that is the scheduler.
  Continuation enter(Thread *Next);
  [[noreturn]] void runThreads();
  void suspend();
  void retire(Thread &Done);
  bool isComplete(const Barrier &B) const;
  void releaseBarrier(Barrier &B);
  void releaseCollective(unsigned WarpIndex, LaneMask Mask);
  void noteProgress();
  void notePoll(bool MaySpin);
  void releaseGroup(unsigned WarpIndex, LaneMask Group);
  /// Lets a stuck warp go on, unless its next lanes yield to the other warps.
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
  /// Once this is set, every lane that polls is taken to be spinning.
  bool AssumesSpinning = false;
  bool BrokeLockstep = false;
  std::minstd_rand Random;
  std::optional<Fault> Failure;
};

} // namespace gputaint::emu

#endif
