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

/// Writes into \p M the facts that clang records in the IR, where the passes
/// look for them, but that a JIT compiler gives only to its own back end. These
/// are the target, the chip, the calls that involve other lanes, and the
/// arithmetic that may be fused. This also widens NVIDIA's short pointers to
/// the 64 bits that the passes, the device runtime and the emulator assume.
llvm::Error importModule(llvm::Module &M, const ImportOptions &Options);

} // namespace gputaint::compile

#endif
