//===- Verify.h - Judges all the kernels of a file --------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERIFY_H
#define GPUTAINT_TOOLS_VERIFY_VERIFY_H

#include "tools/verify/Verdicts.h"

namespace gputaint::verify {

struct Options {
  /// Also demand what a program needs to erase in production.
  bool Release = false;
  /// Pass a kernel that leaves only what the wipe in PTX cannot reach.
  bool AcceptsPtxWipe = false;
  /// If this is not empty, judge only these. The names have no suffixes.
  std::set<std::string> Architectures;
};

struct Judgement {
  struct Kernel {
    std::string Architecture, Symbol;
    Verdicts Parts;
    bool IsErased;
  };

  size_t erasedKernels() const;
  bool passes() const {
    return !Kernels.empty() && erasedKernels() == Kernels.size() &&
           Problems.empty();
  }

  std::vector<Kernel> Kernels;
  /// These are about the file as a whole. Only a problem makes it fail.
  std::vector<std::string> Problems, Notes;
};

/// Throws UsageError if it cannot read the contents of \p File.
Judgement judgeFile(llvm::StringRef File, const Options &Asked);

/// Returns a sentence for each part of a kernel in \p Cubin that is not erased,
/// but for what the wipe in PTX cannot reach.
std::vector<std::string> findGaps(llvm::StringRef Cubin);

} // namespace gputaint::verify

#endif
