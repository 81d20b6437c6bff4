//===- Proof.h - What is zero at every exit of a kernel ---------*- C++ -*-===//
//
// A forward analysis over the kernel's control flow keeps what is known to be
// zero on every path. It understands a few instructions; any other one wipes
// out all that is known. It knows nothing of how the wipe was written.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_PROOF_H
#define GPUTAINT_TOOLS_VERIFY_PROOF_H

#include "tools/verify/Cubins.h"
#include "tools/verify/Sass.h"

#include <bitset>
#include <map>

namespace gputaint::verify {

struct Facts {
  std::bitset<256> Registers;
  /// 63 registers and then 7 predicates, on the path of a converged warp.
  std::bitset<70> Uniform;
  bool Predicates = false;
  uint32_t StackBytes = 0;

  /// Until earlier instructions have written their results and read their
  /// operands, a clear could be overwritten, or could corrupt a store.
  bool PipelinesDrained = false;
  unsigned Awaited = 0;
  bool StoresAreTracked = true;

  /// Keeps what also holds in \p Other. Returns whether that lost anything.
  bool meet(const Facts &Other);
  bool operator==(const Facts &) const = default;
};

struct Proof {
  Proof(const Routine &Kernel, const std::vector<Sass> &Code,
        unsigned Architecture);

  /// By the offset of each exit that can be reached.
  std::map<uint64_t, Facts> AtExits;
  /// Where control goes that the analysis cannot follow, if anywhere.
  std::optional<uint64_t> LostAt;
};

} // namespace gputaint::verify

#endif
