//===- Grid.h - Runs the blocks of one launch -----------------------------------------*- C++ -*-===//
//
// Blocks run one after another, in order, on the multiprocessors in turn. The warps of a block take
// turns, and a turn ends at an access to global memory. Nothing is random, so counts repeat exactly.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_GRID_H
#define GPUTAINT_TEST_MACHINE_GRID_H

#include "emulator/device/Heap.h"
#include "test/machine/Counts.h"
#include "test/machine/Cubin.h"
#include "test/machine/Warp.h"

#include <deque>

namespace gputaint::machine {

/// A generic address in one of these windows means shared or local memory. Linux places nothing
/// near them unless it is asked to.
constexpr uint64_t SharedWindow = 0x2000'0000'0000, LocalWindow = 0x2001'0000'0000,
                   WindowBytes = 1 << 24;
/// The local address at which each thread's stack starts.
constexpr uint32_t StackTop = 0xfffdc0;

/// A multiprocessor's storage is never cleared, so it keeps what the last kernel left.
struct Multiprocessor {
  std::vector<uint8_t> Shared = std::vector<uint8_t>(emu::SharedWindowBytes, FreshByte);
  std::deque<Warp> Warps;
  uint64_t Clock = 0;
};

struct Barrier {
  enum Reduction : uint8_t { None, Count, All, Any };

  /// Expected is the number of threads that must arrive, or zero for the whole block. Passed counts
  /// those that have arrived without waiting.
  uint32_t Expected = 0, Passed = 0;
  uint32_t Voters = 0, Votes = 0;
  Reduction Kind = None;
};

class Grid {
public:
  /// \p Executed and \p LeftBehind receive the launch's counts and its residue. Either may be null.
  Grid(Cubin &Module, const Kernel &Running, const emu::Launch &Work, emu::Heap &Memory,
       llvm::MutableArrayRef<Multiprocessor> Processors, Counts *Executed, Residue *LeftBehind);

  /// Runs all blocks, and returns the kernel's fault if it has one. An error means that the kernel
  /// needs something which the runner does not support.
  llvm::Expected<std::optional<emu::Fault>> run();

  bool isAllocated(uint64_t Address, unsigned Size) {
    return (Address - Recent.Address < Recent.OriginalSize || findAllocation(Address)) &&
           Address + Size <= Recent.Address + Recent.OriginalSize;
  }
  void release(uint64_t Address);
  /// Returns whether the runner knows what the driver puts at \p Offset of constant bank 0.
  bool isDefined(uint32_t Offset) const {
    return Offset >= Running.ParameterBase || Defined[Offset];
  }

  Cubin &Module;
  const Kernel &Running;
  const emu::Launch &Work;
  emu::Heap &Memory;
  Counts *const Executed;
  Residue *const LeftBehind;
  /// The size of a block's shared memory, with the part that the driver reserves, and of a stack.
  const uint32_t SharedBytes, StackBytes;
  Banks Constants;

  /// These describe the block that is running.
  Multiprocessor *Processor = nullptr;
  uint32_t ProcessorNumber = 0;
  std::array<uint32_t, 3> BlockIndex{};
  std::array<Barrier, emu::BarrierCount> Barriers;

private:
  void fillDriverBank();
  bool findAllocation(uint64_t Address);
  void runBlock(uint64_t Number);
  bool takeTurn(Warp &W);
  bool releaseBarrier(unsigned Number);
  auto warps() const {
    return llvm::make_range(Processor->Warps.begin(), Processor->Warps.begin() + WarpCount);
  }

  llvm::MutableArrayRef<Multiprocessor> Processors;
  const unsigned WarpCount;
  std::vector<uint8_t> DriverBank;
  std::vector<bool> Defined;
  /// The allocation that was accessed last, which saves most accesses a look-up.
  emu::Heap::Block Recent{};
  /// The warp and the instruction that ran last, for the message about a fault.
  unsigned LastWarp = 0;
  uint64_t LastAddress = 0;
};

} // namespace gputaint::machine

#endif
