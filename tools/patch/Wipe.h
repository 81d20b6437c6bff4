//===- Wipe.h - Machine code that clears a thread's state -------*- C++ -*-===//
//
// This is a small assembler for the few instructions that a wipe needs. A wipe
// waits for all earlier instructions, zeroes the stack, and then zeroes the
// registers, since the stores to the stack need some of them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_WIPE_H
#define GPUTAINT_TOOLS_PATCH_WIPE_H

#include "tools/common/SassWrites.h"

#include <cstdint>
#include <vector>

namespace gputaint::patch {

/// One instruction of sm_75 or later, little-endian.
struct Instruction {
  unsigned opcode() const { return Low & 0x1ff; }

  uint64_t Low, High;
};

/// The storage in which a kernel may leave data behind.
struct KernelState {
  unsigned RegisterCount;
  uint32_t StackBytes;
  UniformSet Uniform;
  /// Whether the kernel has matrix instructions, which need a longer wait.
  bool MultipliesMatrices;
};

/// Returns instructions that zero the stack, every general register except the
/// stack pointer, the predicates, and the uniform state. The result is shorter
/// than \p Room, which must be at least marker::LongestWipe.
std::vector<Instruction> assembleWipe(const NvidiaArchitecture &Chip,
                                      const KernelState &State, unsigned Room);

/// Returns a branch over the next \p Count instructions.
Instruction branchOver(const NvidiaArchitecture &Chip, unsigned Count);

/// An instruction that does nothing.
constexpr Instruction Filler{0x7918, 0x000fc00000000000};

} // namespace gputaint::patch

#endif
