//===- Verdicts.h - What is known of each part of a kernel ------*- C++ -*-===//
//
// A "part" is one kind of storage in which a kernel may leave data, such as its
// registers or its stack. Each part of each kernel gets one verdict.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERDICTS_H
#define GPUTAINT_TOOLS_VERIFY_VERDICTS_H

#include "tools/verify/DeviceCode.h"

namespace gputaint::verify {

struct Verdict {
  /// Proved means that the part is zeroed on every path to every exit. Present
  /// means that the wipe is there, but is not proved to run in full. NotNeeded
  /// means that the kernel has no such part, or that no secret can reach it.
  enum LevelTy : uint8_t { Proved, Present, NotNeeded, NotErased } Level;
  /// What was wiped, or why the part is not erased.
  std::string Detail;
  /// Whether this is what the wipe in PTX is known to leave.
  bool IsBeyondPtx = false;
};

/// Returns the verdict on shared memory for a kernel that has the wipe.
inline Verdict sharedMemoryIsWiped(BuildModes Modes) {
  return {
      Verdict::Present,
      Modes.Tracking
          ? "wiped as the block ends, but only if a marked secret reached it"
          : "wiped as the block ends"};
}

/// The name of each part of a kernel, with its verdict. If the kernel cannot be
/// analysed, there is one part, called "all".
using Verdicts = std::vector<std::pair<llvm::StringRef, Verdict>>;

Verdicts judge(const Cubin &Binary, const Routine &Kernel);
Verdicts judge(const CodeObject &Object, const CodeObject::Kernel &Kernel);

} // namespace gputaint::verify

#endif
