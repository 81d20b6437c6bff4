//===- Verify.h - gputaint verify -------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERIFY_H
#define GPUTAINT_TOOLS_VERIFY_VERIFY_H

#include "llvm/Support/raw_ostream.h"

namespace gputaint::verify {

/// Prints a verdict on each kernel in \p File, and returns whether there is one
/// and all are erased. Throws UsageError if it cannot read the file.
bool verifyFile(llvm::StringRef File, llvm::raw_ostream &OS);

} // namespace gputaint::verify

#endif
