//===- KernelSummaries.h - What each kernel may read and write --*- C++ -*-===//
//
// A report says how a secret got from its source to a leak. The device records
// only which store last tainted each part of memory. The host works out the
// rest from the launches that it has seen, and from a summary of each kernel:
// the arguments and variables that it reads and writes through, and within
// which bounds.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_KERNELSUMMARIES_H
#define GPUTAINT_PASSES_MAP_KERNELSUMMARIES_H

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace gputaint {

class Filter;
class ModuleTables;
class Target;

/// Returns the summaries of the kernels of \p M, in the format of
/// common/abi/Summaries.h. This must come before any instrumentation.
std::string summarizeKernels(llvm::Module &M, const Target &T,
                             Filter &ValueFilter, ModuleTables &Tables);

} // namespace gputaint

#endif
