//===- Launch.h - A grid to run, and how it can fail ------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_LAUNCH_H
#define GPUTAINT_EMULATOR_EXEC_LAUNCH_H

#include "emulator/exec/State.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gputaint::emu {

struct Fault {
  enum KindTy : uint8_t { BadAddress, Trap, Assert, Deadlock, StackOverflow };
  KindTy Kind;
  std::string Message;
};

struct Launch {
  KernelEntry Entry = nullptr;
  std::vector<char> Arguments;
  std::array<uint32_t, 3> Grid{}, Block{};
  /// Launches are numbered from 1. Kernels see the identifier, which is the
  /// number, except that the replays of a graph's node may share one.
  uint32_t Number = 0, GridId = 0;
  uint32_t WarpSize = NVIDIAWarpSize;
  uint32_t StaticSharedBytes = 0, DynamicSharedBytes = 0;
  /// The program's limit on each thread's stack, which recursion has to fit in.
  uint32_t StackLimit = 0;
  DispatchPacket Packet{};
  bool Cooperative = false;
  /// What the blocks of a cooperative launch count their arrivals in.
  mutable uint64_t Workspace = 0;
  /// If set, threads switch at random.
  std::optional<uint64_t> Seed;
  /// Whether a warp's other lanes go on while some of them spin.
  bool YieldsToSpins = true;
  /// The run sets this if lanes went on where a GPU might have held them.
  bool BrokeLockstep = false;

  uint64_t blocks() const { return uint64_t(Grid[0]) * Grid[1] * Grid[2]; }
  uint32_t threads() const { return Block[0] * Block[1] * Block[2]; }
};

} // namespace gputaint::emu

#endif
