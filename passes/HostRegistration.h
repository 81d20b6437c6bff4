//===- HostRegistration.h - Tells the runtime what was built ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_HOSTREGISTRATION_H
#define GPUTAINT_PASSES_HOSTREGISTRATION_H

#include "common/abi/Module.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gputaint {

/// Makes the host module \p M call abi::RegisterSymbol at start-up. The runtime
/// learns the mode from it, and can tell if it missed the fat binary, as it
/// does behind a static libcudart.
void registerWithRuntime(llvm::Module &M, abi::Mode Mode, abi::Layout Map);

} // namespace gputaint

#endif
