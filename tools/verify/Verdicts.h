//===- Verdicts.h - What is known of each part of a kernel ------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERDICTS_H
#define GPUTAINT_TOOLS_VERIFY_VERDICTS_H

#include "tools/verify/Images.h"

namespace gputaint::verify {

struct Verdict {
  enum LevelTy : uint8_t { Proved, Present, NotNeeded, NotErased } Level;
  std::string Detail;
  /// Whether this is what the wipe in PTX is known to leave.
  bool IsBeyondPtx = false;
};

inline Verdict sharedMemoryIsWiped(BuiltFor Purpose) {
  return {
      Verdict::Present,
      Purpose.Tracking
          ? "wiped as the block ends, but only if a marked secret reached it"
          : "wiped as the block ends"};
}

/// By the name of the part.
using Verdicts = std::vector<std::pair<llvm::StringRef, Verdict>>;

Verdicts judge(const Image &Cubin, const Routine &Kernel);
Verdicts judge(const CodeObject &Object, const CodeObject::Kernel &Kernel);

} // namespace gputaint::verify

#endif
