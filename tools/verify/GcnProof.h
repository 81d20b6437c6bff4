//===- GcnProof.h - What is zero at the exit of an AMD kernel ---*- C++ -*-===//
//
// The "tail" of an exit is the code that leads to it from the last instruction
// that enables all lanes. If nothing jumps into the tail, every path to the
// exit runs it from its start. So it is enough to simulate the tail, starting
// with all registers unknown. The simulation understands only the few
// instructions that a wipe needs. If it meets any other, nothing is known at
// that exit.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_GCNPROOF_H
#define GPUTAINT_TOOLS_VERIFY_GCNPROOF_H

#include "tools/verify/CodeObject.h"

#include <map>

namespace gputaint::verify {

/// What is known at one exit.
struct GcnExit {
  uint64_t Offset = 0;
  /// By name, the registers that hold a known value in all lanes.
  std::map<std::string, uint32_t, std::less<>> Values;
  /// How much scratch has been zeroed, from its start.
  uint32_t ScratchBytes = 0;
  /// A wipe may get the size of scratch from the launch. The simulation then
  /// tries it with SampleSize, and sets this.
  bool AssumedSize = false;
  static constexpr uint32_t SampleSize = 1028;
};

/// The result of the analysis of one kernel, which the constructor runs.
struct GcnProof {
  GcnProof(const CodeObject &Object, const CodeObject::Kernel &Kernel);

  std::vector<GcnExit> Exits;
  /// The offset of an instruction that the analysis cannot follow, if there is
  /// one.
  std::optional<uint64_t> LostAt;
};

} // namespace gputaint::verify

#endif
