//===- GcnProof.h - What is zero at the exit of an AMD kernel ---*- C++ -*-===//
//
// Each exit has a tail: the code from the last instruction that enables all
// lanes. If nothing jumps into it, every path to the exit runs it from its
// start. So the tail is run here, with all registers unknown. A few
// instructions are understood; any other one wipes out all that is known.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_GCNPROOF_H
#define GPUTAINT_TOOLS_VERIFY_GCNPROOF_H

#include "tools/verify/CodeObject.h"

#include <map>

namespace gputaint::verify {

struct GcnExit {
  uint64_t Offset = 0;
  /// By name, the registers that hold a known value in all lanes.
  std::map<std::string, uint32_t, std::less<>> Known;
  /// How much scratch has been zeroed, from its start.
  uint32_t ScratchBytes = 0;
  /// Whether the run took a register that it did not know to hold this size.
  bool AssumedSize = false;
  static constexpr uint32_t SampleSize = 1028;
};

struct GcnProof {
  GcnProof(const CodeObject &Object, const CodeObject::Kernel &Kernel);

  std::vector<GcnExit> Exits;
  /// Where control goes that the analysis cannot follow, if anywhere.
  std::optional<uint64_t> LostAt;
};

} // namespace gputaint::verify

#endif
