//===- Import.h - Makes another compiler's IR like clang's ------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_MODULE_IMPORT_H
#define GPUTAINT_TOOLS_MODULE_IMPORT_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace gputaint::compile {

struct ImportOptions {
  llvm::Triple Machine;
  /// The chip, such as sm_80 or gfx942.
  std::string Architecture;
  /// Whether any multiplication may be fused with an addition.
  bool Contracts = false;
};

/// A JIT compiler tells its back end much that clang writes into the IR, where
/// the passes look for it. This writes it into \p M: the target, the chip, the
/// calls that involve other lanes, and the arithmetic that may be fused. It
/// also widens NVIDIA's short pointers to the 64 bits that the passes, the
/// device runtime and the emulator assume.
llvm::Error importModule(llvm::Module &M, const ImportOptions &Options);

} // namespace gputaint::compile

#endif
