//===- LaunchArguments.h - Where a launch's arguments come from -*- C++ -*-===//

#ifndef GPUTAINT_PASSES_LAUNCHARGUMENTS_H
#define GPUTAINT_PASSES_LAUNCHARGUMENTS_H

namespace llvm {
class Module;
} // namespace llvm

namespace gputaint {

/// Makes the host module \p M tell the runtime, just before each launch, which
/// memory the kernel's arguments were read from. The runtime is given only
/// copies of them, so it could not otherwise see that an original is marked.
/// \p M must be as clang emitted it, before any optimisation.
void announceLaunchArguments(llvm::Module &M);

} // namespace gputaint

#endif
