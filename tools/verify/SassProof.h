//===- SassProof.h - What is zero at every exit of a kernel -----*- C++ -*-===//
//
// A forward data-flow analysis over an NVIDIA kernel keeps what is known to be
// zero on every path. It understands only the few instructions that clear
// something, and any other makes it forget all that was zero. It does not look
// for the patch step's sequence, so it checks that step independently.
//
// The hardware does not order dependent instructions by itself. So a clear
// counts only if the code has waited for every earlier instruction, by stalling
// or on a scoreboard. Otherwise a late result could overwrite the zero.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_SASSPROOF_H
#define GPUTAINT_TOOLS_VERIFY_SASSPROOF_H

#include "tools/common/SassWrites.h"
#include "tools/verify/Cubin.h"
#include "tools/verify/Sass.h"

#include <bitset>
#include <map>

namespace gputaint::verify {

/// What holds before one instruction, on every path to it.
struct Facts {
  /// The registers that are zero. The stack pointer counts as zero while it
  /// holds the top of the stack, which is no secret.
  std::bitset<256> Registers;
  /// The uniform state that is zero, if the warp is converged.
  UniformSet Uniform;
  /// Whether all the predicates are zero.
  bool Predicates = false;
  /// How many bytes of the stack are zero, counting down from its top.
  uint32_t StackBytes = 0;
  /// Whether R1 holds the top, once the scoreboards have been awaited.
  bool KnowsTop = false;
  /// Whether a store may have yet to read R1.
  bool ReadsTop = false;

  /// Until earlier instructions have written their results and read their
  /// operands, a clear could be overwritten, or could corrupt a store.
  bool PipelinesDrained = false;
  unsigned CyclesSinceProduct = MatrixLatency;
  /// A mask of the scoreboards that have been awaited since their last use.
  unsigned AwaitedScoreboards = 0;
  /// A mask of the Sass::Units that may have yet to read the operands of a
  /// store which has no scoreboard.
  unsigned LateReaders = 0;

  /// Keeps what also holds in \p Other. Returns whether that lost anything.
  bool meet(const Facts &Other);
  bool operator==(const Facts &) const = default;
};

/// The result of the analysis of one kernel, which the constructor runs.
struct SassProof {
  SassProof(const Routine &Kernel, const std::vector<Sass> &Code,
            const NvidiaArchitecture &Chip);

  /// What holds at each exit that can be reached, by its offset.
  std::map<uint64_t, Facts> AtExits;
  /// The offset of an instruction that the analysis cannot follow, if there is
  /// one.
  std::optional<uint64_t> LostAt;
};

} // namespace gputaint::verify

#endif
