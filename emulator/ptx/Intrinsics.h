//===- Intrinsics.h - NVVM intrinsics, spelled as PTX -----------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_PTX_INTRINSICS_H
#define GPUTAINT_EMULATOR_PTX_INTRINSICS_H

namespace llvm {
class Function;
class InlineAsm;
} // namespace llvm

namespace gputaint::emu {

/// Returns assembly that does what the `llvm.nvvm` intrinsic \p F does, or
/// null. Each instruction's meaning is thus written once, in the translator.
llvm::InlineAsm *intrinsicAsPtx(const llvm::Function &F);

} // namespace gputaint::emu

#endif
