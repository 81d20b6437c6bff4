//===- Target.cpp - Picks the target of a module --------------------------===//

#include "passes/target/Target.h"

#include "passes/target/NVPTX.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

Expected<std::unique_ptr<Target>> Target::create(const Module &M) {
  const Triple &Machine = M.getTargetTriple();
  if (Machine.getArch() == Triple::nvptx64)
    return createNVPTXTarget(M);
  if (Machine.isNVPTX() || Machine.isAMDGPU() || Machine.isSPIROrSPIRV())
    return createStringError("device code for " + Machine.str() +
                             " is not supported yet");
  return nullptr;
}

bool isKernel(const Function &F) {
  return F.hasKernelCallingConv() && !F.isDeclaration();
}

} // namespace gputaint
