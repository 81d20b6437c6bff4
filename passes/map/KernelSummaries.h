//===- KernelSummaries.h - What each kernel may read and write --*- C++ -*-===//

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

/// Describes the global memory that each kernel of \p M may read and write, for
/// the host's routes; see common/abi/Summaries.h. Call it before any
/// instrumentation.
std::string summarizeKernels(llvm::Module &M, const Target &T, Filter &Filtered,
                             ModuleTables &Tables);

} // namespace gputaint

#endif
