//===- Compiler.h - Compiles kernels to native code -------------*- C++ -*-===//
//
// Each kernel is compiled by itself, when it is first needed:
//
//   IRModule::extract()   cuts the kernel and its callees out of their module
//   Retarget.h            rewrites that IR so that it means the same on a CPU
//   LLVM's ORC JIT        generates code, and links it to the builtins
//
// No optimisation passes run on the IR, which the GPU's compiler has already
// optimised.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_JIT_COMPILER_H
#define GPUTAINT_EMULATOR_JIT_COMPILER_H

#include "emulator/exec/State.h"
#include "emulator/jit/IRModule.h"
#include "emulator/jit/Retarget.h"

namespace llvm {
class TargetMachine;
namespace orc {
class LLJIT;
} // namespace orc
} // namespace llvm

namespace gputaint::emu {

/// Compiles kernels and owns their code, which lives as long as the compiler
/// does. It is not thread-safe.
class Compiler {
public:
  static llvm::Expected<std::unique_ptr<Compiler>> create();
  ~Compiler();

  /// Compiles \p Kernel of the module \p From. Without \p Optimize, that is
  /// about ten times quicker. The kernel's results are the same either way.
  llvm::Expected<KernelEntry> compile(const IRModule &From,
                                      const KernelInfo &Kernel, bool Optimize,
                                      Schedule Policy);

private:
  Compiler();

  std::unique_ptr<llvm::orc::LLJIT> Jit;
  /// The quick code generator at index 0, and the optimising one at index 1.
  std::unique_ptr<llvm::TargetMachine> Machines[2];
  unsigned Compiled = 0;
};

} // namespace gputaint::emu

#endif
