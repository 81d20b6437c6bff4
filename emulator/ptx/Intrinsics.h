//===- Intrinsics.h - NVVM intrinsics, spelled as PTX -----------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_PTX_INTRINSICS_H
#define GPUTAINT_EMULATOR_PTX_INTRINSICS_H

namespace llvm {
class Function;
class InlineAsm;
} // namespace llvm

namespace gputaint::emu {

/// Returns inline PTX that does what the `llvm.nvvm` intrinsic \p F does, or
/// null if it is not supported. The translator then handles it like any other
/// PTX, so the meaning of each instruction is written only once.
llvm::InlineAsm *intrinsicAsPtx(const llvm::Function &F);

} // namespace gputaint::emu

#endif
