//===- Toolkit.h - Runs NVIDIA's assembler and disassembler -------------------------*- C++ -*-===//
//
// Both tools are found on PATH. They take longer than most kernels do, so their results are kept in
// the folder that GPUTAINT_MACHINE_CACHE names, if it is set.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_TOOLKIT_H
#define GPUTAINT_TEST_MACHINE_TOOLKIT_H

#include "llvm/Support/Error.h"

namespace gputaint::machine {

/// Returns the sm_90 cubin that ptxas makes of \p Ptx.
llvm::Expected<std::string> assemble(llvm::StringRef Ptx);
/// Returns nvdisasm's text for the code of the cubin \p Binary.
llvm::Expected<std::string> disassemble(llvm::StringRef Binary);

} // namespace gputaint::machine

#endif
