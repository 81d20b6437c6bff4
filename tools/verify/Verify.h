//===- Verify.h - Judges all the kernels of a file --------------*- C++ -*-===//
//
// The verifier reads a finished binary, and says for each kernel whether it
// wipes its registers, stack and shared memory before it exits. It trusts
// neither the plugin nor the patch step, and shares no code with them except
// tools/common/SassWrites.h. It works in three stages, once for each vendor:
//
//           read           analyse                 judge
//   NVIDIA  Cubin.h        SassProof.h, or         SassVerdicts.cpp
//           Sass.h         PtxWipes.h
//   AMD     CodeObject.h   GcnProof.h              GcnVerdicts.cpp
//           Gcn.h
//
// Before those, DeviceCode.h finds the cubins and code objects in the file. The
// analysis works out what is known to be zero at each exit, and the judge
// compares that with what the kernel uses. Whatever is not understood counts as
// not erased, since a false "erased" is the worst mistake here.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERIFY_H
#define GPUTAINT_TOOLS_VERIFY_VERIFY_H

#include "tools/verify/Verdicts.h"

namespace gputaint::verify {

/// What a file must meet in order to pass.
struct Options {
  /// Also demand what a program needs to erase in production.
  bool Release = false;
  /// Pass a kernel that leaves only what the wipe in PTX cannot reach.
  bool AcceptsPtxWipe = false;
  /// If this is not empty, only these architectures are judged. The names have
  /// no suffixes, such as the `a` of sm_90a.
  std::set<std::string> Architectures;
};

/// The verdicts on all the kernels of one file.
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
  /// Sentences about the file as a whole. A problem makes it fail, and a note
  /// does not.
  std::vector<std::string> Problems, Notes;
};

/// Judges the file whose contents are \p File. Fails if the file cannot be
/// read, however corrupt it is.
llvm::Expected<Judgement> judgeFile(llvm::StringRef File, const Options &Opts);

/// Returns a sentence for each part of a kernel in the cubin \p Binary that is
/// not erased. What the wipe in PTX is known to leave is not listed.
llvm::Expected<std::vector<std::string>> findGaps(llvm::StringRef Binary);

} // namespace gputaint::verify

#endif
