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
  uint32_t Number = 0, WarpSize = NVIDIAWarpSize;
  uint32_t StaticSharedBytes = 0, DynamicSharedBytes = 0;
  /// The program's limit on each thread's stack. Only machine code is held to
  /// it, because the JIT's frames are not those of a GPU.
  uint32_t StackLimit = 0;
  DispatchPacket Packet{};
  bool Cooperative = false;
  /// What the blocks of a cooperative launch count their arrivals in.
  mutable uint64_t Workspace = 0;
  /// If set, threads switch at random.
  std::optional<uint64_t> Seed;

  uint64_t blocks() const { return uint64_t(Grid[0]) * Grid[1] * Grid[2]; }
  uint32_t threads() const { return Block[0] * Block[1] * Block[2]; }
};

} // namespace gputaint::emu

#endif
