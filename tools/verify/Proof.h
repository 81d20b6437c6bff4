//===- Proof.h - What is zero at every exit of a kernel ---------*- C++ -*-===//
//
// A forward analysis over the kernel's control flow keeps what is known to be
// zero on every path. It understands a few instructions; any other one wipes
// out all that is known. It knows nothing of how the wipe was written.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_PROOF_H
#define GPUTAINT_TOOLS_VERIFY_PROOF_H

#include "tools/common/SassWrites.h"
#include "tools/verify/Cubins.h"
#include "tools/verify/Sass.h"

#include <bitset>
#include <map>

namespace gputaint::verify {

struct Facts {
  /// The stack pointer counts as zero while it holds the top of the stack.
  std::bitset<256> Registers;
  /// These are zero on the path of a converged warp.
  UniformSet Uniform;
  bool Predicates = false;
  /// So much of the stack is zero, from its top.
  uint32_t StackBytes = 0;
  /// Whether R1 holds the top, once the scoreboards have been awaited.
  bool KnowsTop = false;
  /// Whether a store may have yet to read R1.
  bool ReadsTop = false;

  /// Until earlier instructions have written their results and read their
  /// operands, a clear could be overwritten, or could corrupt a store.
  bool PipelinesDrained = false;
  unsigned CyclesSinceProduct = MatrixLatency;
  unsigned Awaited = 0;
  /// A mask of the Sass::Units that may have a store with no scoreboard.
  unsigned Untracked = 0;

  /// Keeps what also holds in \p Other. Returns whether that lost anything.
  bool meet(const Facts &Other);
  bool operator==(const Facts &) const = default;
};

struct Proof {
  Proof(const Routine &Kernel, const std::vector<Sass> &Code,
        const NvidiaArchitecture &Chip);

  /// By the offset of each exit that can be reached.
  std::map<uint64_t, Facts> AtExits;
  /// Where control goes that the analysis cannot follow, if anywhere.
  std::optional<uint64_t> LostAt;
};

} // namespace gputaint::verify

#endif
