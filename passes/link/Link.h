//===- Link.h - Adds the device runtime to a module -------------*- C++ -*-===//
//
// The earlier steps emit calls to the device runtime, which is C++ in
// runtime/device/. It is compiled to bitcode for each vendor, once for one bit
// of taint and once for labels, and embedded in the plugin. This step makes a
// module stand on its own:
//
//   module with calls --+
//                       +--> link what is called --> inline --> clean up
//   embedded bitcode ---+
//
// So a program needs no device library at link time. The runtime's code asks
// for the module's abi::ModuleLink by calling a function that has no body, and
// this step replaces each such call by the link's address.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_LINK_LINK_H
#define GPUTAINT_PASSES_LINK_LINK_H

#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace gputaint {

/// Links the functions of the embedded device runtime that \p M calls, and
/// inlines them; see Inlining.h.
void linkDeviceRuntime(llvm::Module &M, const Target &T,
                       llvm::FunctionAnalysisManager &Analyses);

} // namespace gputaint

#endif
