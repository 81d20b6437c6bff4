//===- Compiler.h - Compiles kernels to native code -------------*- C++ -*-===//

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

/// Not thread-safe. Code lives as long as the compiler.
class Compiler {
public:
  static llvm::Expected<std::unique_ptr<Compiler>> create();
  ~Compiler();

  /// Without \p Optimize, compiling is about ten times quicker. Results are
  /// the same either way.
  llvm::Expected<KernelEntry> compile(const IRModule &From,
                                      const KernelInfo &Kernel, bool Optimize,
                                      Schedule Policy);

private:
  Compiler();

  std::unique_ptr<llvm::orc::LLJIT> Jit;
  /// Indexed by whether it optimises.
  std::unique_ptr<llvm::TargetMachine> Machines[2];
  unsigned Compiled = 0;
};

} // namespace gputaint::emu

#endif
