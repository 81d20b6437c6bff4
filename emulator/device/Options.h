//===- Options.h - GPUTAINT_EMULATOR ----------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_OPTIONS_H
#define GPUTAINT_EMULATOR_DEVICE_OPTIONS_H

#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>

namespace gputaint::emu {

struct Options {
  unsigned Processors = 1, Devices = 1;
  /// Whether the devices can reach one another's memory.
  bool Peers = true;
  uint64_t MemoryBytes = 0;
  /// Switches threads at random, at memory operations.
  std::optional<uint64_t> Seed;
  /// Whether a warp's accesses keep a GPU's order. A seed turns that off.
  bool Lockstep = true;
  /// Unset, kernels are optimised once they have much to do.
  std::optional<bool> Optimize;
  /// The number, from 1, of an allocation that is to fail.
  uint64_t FailedAllocation = 0;
  /// Whether the card is one for which the program's modules have no code.
  bool MissingImage = false;

  /// Reads `key=value` pairs that colons separate.
  static llvm::Expected<Options> parse(llvm::StringRef Text);
};

} // namespace gputaint::emu

#endif
