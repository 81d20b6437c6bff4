//===- SassWrites.h - What NVIDIA machine code may write --------*- C++ -*-===//
//
// The wipe clears only the uniform registers and predicates that a kernel may
// write, and `gputaint verify` asks the same question. This is all that the two
// share. The tests check its table against NVIDIA's disassembler.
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

/// Returns at least those that \p Code writes. For an instruction that it does
/// not know, and for a call to code elsewhere, that is all of them.
UniformSet uniformWrites(llvm::StringRef Code, const NvidiaArchitecture &Chip);

/// Whether this opcode, the low nine bits of an instruction, multiplies
/// matrices. Such an instruction writes its result late, with no scoreboard.
bool isMatrixOpcode(unsigned Opcode);
/// That write is over this many cycles after the instruction was issued.
constexpr unsigned MatrixLatency = 22;

} // namespace gputaint

#endif
