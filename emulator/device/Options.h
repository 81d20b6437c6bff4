//===- Options.h - GPUTAINT_EMULATOR ----------------------------*- C++ -*-===//
//
// The environment variable GPUTAINT_EMULATOR describes the emulated machine,
// and can make it fail in ways that tests need. The table in Options.cpp
// declares each key, and a test checks that docs/emulator.md lists the same
// ones.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_OPTIONS_H
#define GPUTAINT_EMULATOR_DEVICE_OPTIONS_H

#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>

namespace gputaint::emu {

struct Options {
  /// How many blocks run at once, and how many GPUs there are.
  unsigned Processors = 1, Devices = 1;
  /// Whether the devices can reach one another's memory.
  bool Peers = true;
  /// The size of device memory.
  uint64_t MemoryBytes = 0;
  /// If this is set, threads are switched at random at memory operations, by a
  /// schedule that follows from this seed.
  std::optional<uint64_t> Seed;
  /// Whether a warp's accesses keep a GPU's order. A seed turns that off.
  bool Lockstep = true;
  /// Whether kernels are optimised. If this is not set, each is optimised once
  /// it has much to do.
  std::optional<bool> Optimize;
  /// The number of the allocation that is to fail, counting from 1, or 0 for
  /// none.
  uint64_t FailedAllocation = 0;
  /// Whether the card is one for which the program's modules have no code.
  bool MissingImage = false;

  /// Reads `key=value` pairs that colons separate.
  static llvm::Expected<Options> parse(llvm::StringRef Text);
};

} // namespace gputaint::emu

#endif
