//===- SassWrites.h - What NVIDIA machine code may write --------*- C++ -*-===//
//
// SASS is NVIDIA's machine code. Besides each thread's own registers, it has
// "uniform" registers and predicates, which belong to a whole warp. A cubin
// does not say how many of these a kernel uses, so this file works it out from
// the instructions.
//
// The patch step clears only the uniform state that a kernel may write, and
// `gputaint verify` demands the same. This table is all that the two share, and
// a test checks it against NVIDIA's disassembler.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_SASSWRITES_H
#define GPUTAINT_TOOLS_COMMON_SASSWRITES_H

#include "common/Architectures.h"

#include "llvm/ADT/StringRef.h"

#include <bitset>

namespace gputaint {

/// A set of the registers and predicates that belong to a whole warp.
struct UniformSet {
  static constexpr unsigned MostRegisters = 80, PredicateCount = 7;

  bool operator==(const UniformSet &) const = default;

  std::bitset<MostRegisters> Registers;
  std::bitset<PredicateCount> Predicates;
};

/// Returns the uniform registers and predicates that \p Code may write. The set
/// may be too large, but never too small: an unknown instruction, or a call to
/// code elsewhere, counts as writing all of them.
UniformSet uniformWrites(llvm::StringRef Code, const NvidiaArchitecture &Chip);

/// Whether this opcode, the low nine bits of an instruction, multiplies
/// matrices. Such an instruction writes its result late, with no scoreboard.
bool isMatrixOpcode(unsigned Opcode);
/// A matrix instruction has written its result this many cycles after it was
/// issued.
constexpr unsigned MatrixLatency = 22;

} // namespace gputaint

#endif
