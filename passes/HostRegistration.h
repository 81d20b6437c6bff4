//===- HostRegistration.h - Tells the runtime what was built ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_HOSTREGISTRATION_H
#define GPUTAINT_PASSES_HOSTREGISTRATION_H

#include "common/abi/Module.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gputaint {

/// Makes the host module \p M call abi::RegisterSymbol at start-up. The runtime
/// learns the mode from that call. It can also tell from it that a fat binary
/// was registered without its knowledge, as happens with a static libcudart.
void registerWithRuntime(llvm::Module &M, abi::Mode Mode, abi::Layout Map);

} // namespace gputaint

#endif
