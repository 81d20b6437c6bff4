//===- Processor.h - Runs one block at a time, on fibers --------*- C++ -*-===//
//
// A processor stands for one streaming multiprocessor. It owns shared and local
// memory, which keep their contents from one block and kernel to the next.
//
// A fiber runs thread after thread until one has to wait; only then does
// another fiber start. A kernel without barriers thus never switches.
//
// Lanes reconverge at `activemask` and at volatile accesses: they wait there
// until nothing else in the block can run, and then, in each warp, the lanes at
// the earliest place in the code go on together. AMD's cross-lane operations
// are places in lockstep: lanes wait there for as long as any other lane of
// their wave may still come.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_PROCESSOR_H
#define GPUTAINT_EMULATOR_EXEC_PROCESSOR_H

#include "emulator/exec/Collectives.h"
#include "emulator/exec/Fiber.h"
#include "emulator/exec/Launch.h"
#include "emulator/exec/Mapping.h"

#include <array>
#include <atomic>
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
  void absorb(const Processor &Other) {
    SharedMemory.absorb(Other.SharedMemory);
    LocalMemory.absorb(Other.LocalMemory);
  }

  /// The processor on which the caller, a kernel thread, runs.
  static Processor &current();
  ThreadState &thread() { return Running->State; }

  /// \name Called by kernel threads
  /// @{
  /// Returns the number of threads that arrived, and in the upper half the
  /// number whose \p Predicate was set. \p Count 0 means the whole block.
  uint64_t barrier(uint32_t Id, uint32_t Count, bool Predicate, bool Wait);
  uint64_t collective(LaneMask Mask, const LaneInput &Input);
  /// Returns the lanes that go on together.
  LaneMask reconverge(uint32_t Place, bool InLockstep);
  /// Lets other threads run now and then, in case the caller spins.
  void poll();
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
    Fiber *Carrier = nullptr;
    LaneMask WaitMask = 0;
    uint32_t Place = 0, StackUsed = 0;
    uint64_t Result = 0;
  };
  struct Warp {
    LaneMask Live = 0, Waiting = 0, Parked = 0, InLockstep = 0, Polling = 0;
    uint32_t TimesPassedOver = 0;
    std::array<LaneInput, MaxWarpSize> Inputs;
  };
  struct Barrier {
    uint32_t Arrived = 0, Count = 0, Votes = 0;
    std::vector<Thread *> Waiters;
    /// For each warp, the lanes that have arrived.
    std::array<LaneMask, MaxBlockThreads / NVIDIAWarpSize> Lanes{};
  };

  void describeLaunch();
  void schedule();
  Thread *takeReady();
  void carry();
  void suspend() { Running->Carrier->suspend(); }
  void retire(Thread &Done);
  bool isComplete(const Barrier &B) const;
  void releaseBarrier(Barrier &B);
  void releaseCollective(unsigned WarpIndex, LaneMask Mask);
  void releaseParked(unsigned WarpIndex);
  void record(Fault::KindTy Kind, const std::string &What);

  Mapping SharedMemory, LocalMemory;
  BlockState Block{};
  const Launch *Work = nullptr;
  const std::atomic<bool> *Stop = nullptr;

  std::vector<Thread> Threads;
  std::vector<Warp> Warps;
  std::array<Barrier, BarrierCount> Barriers;
  std::vector<std::unique_ptr<Fiber>> Fibers;
  std::vector<Fiber *> IdleFibers;

  Thread *Running = nullptr;
  std::deque<Thread *> Ready;
  std::vector<Thread *> Polling;
  uint32_t NextUnstarted = 0, Live = 0, AtBarriers = 0, Polls = 0;
  std::minstd_rand Random;
  std::optional<Fault> Failure;
};

} // namespace gputaint::emu

#endif
