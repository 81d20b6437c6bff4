//===- Launch.h - A grid to run, and how it can fail ------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_LAUNCH_H
#define GPUTAINT_EMULATOR_EXEC_LAUNCH_H

#include "emulator/exec/State.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gputaint::emu {

/// Why a kernel has stopped before its end. A fault kills the kernel's context.
struct Fault {
  enum KindTy : uint8_t { BadAddress, Trap, Assert, Deadlock, StackOverflow };
  KindTy Kind;
  std::string Message;
};

/// All that an engine needs in order to run one grid.
struct Launch {
  KernelEntry Entry = nullptr;
  std::vector<char> Arguments;
  std::array<uint32_t, 3> Grid{}, Block{};
  /// Number counts the launches of the process, from 1. GridId is what kernels
  /// see. It equals Number, except that the replays of a graph's node may share
  /// one.
  uint32_t Number = 0, GridId = 0;
  uint32_t WarpSize = NVIDIAWarpSize;
  uint32_t StaticSharedBytes = 0, DynamicSharedBytes = 0;
  /// The program's limit on each thread's stack, which recursion has to fit in.
  uint32_t StackLimit = 0;
  DispatchPacket Packet{};
  bool Cooperative = false;
  /// The word in which the blocks of a cooperative launch count their arrivals
  /// at a barrier of the whole grid.
  mutable uint64_t Workspace = 0;
  /// If this is set, threads are switched at random, with this seed.
  std::optional<uint64_t> Seed;
  /// Whether the other lanes of a warp go on while some of its lanes spin, as
  /// on NVIDIA's cards but not on AMD's.
  bool YieldsToSpins = true;
  /// An output: whether lanes went on where a GPU might have kept them waiting.
  bool BrokeLockstep = false;

  uint64_t blocks() const { return uint64_t(Grid[0]) * Grid[1] * Grid[2]; }
  uint32_t threads() const { return Block[0] * Block[1] * Block[2]; }
};

} // namespace gputaint::emu

#endif
