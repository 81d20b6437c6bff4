//===- AMDGPU.h - The target for AMD GPUs -----------------------*- C++ -*-===//
//
// This header is private to the files that implement Target for AMD. AMDGPU.cpp
// has the class, and each group below names the file that does its work.
//
// AMD needs no patch step. Its assembler runs inside LLVM and knows a kernel's
// final register counts, so the wipe can be written as inline assembly. Nor
// does it need models, since its complex instructions are all intrinsics that a
// table can describe.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_AMDGPU_AMDGPU_H
#define GPUTAINT_PASSES_TARGET_AMDGPU_AMDGPU_H

#include "common/Architectures.h"
#include "passes/target/Target.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createAMDGPUTarget(const llvm::Module &M);

namespace amdgpu {

using Architecture = AmdArchitecture;

/// The offsets in HSA's kernel dispatch packet of the sizes of a thread's
/// scratch memory and of the block's shared memory.
constexpr unsigned PrivateSizeField = 24, SharedSizeField = 28;
/// Emits a load of the i32 at \p Offset in the dispatch packet.
llvm::Value *loadPacketField(llvm::IRBuilderBase &B, unsigned Offset);

unsigned waveSize(const llvm::Function &F, const Architecture &Arch);

/// \name AMDGPUEffects.cpp
/// @{
Effect effectOf(const llvm::CallBase &Call, const Architecture &Arch);
Trait traitsOf(const llvm::CallBase &Call);
bool isLibraryFunction(llvm::StringRef Name);
llvm::Value *emitBufferAddress(llvm::IRBuilderBase &B,
                               const llvm::CallBase &Access, const Effect &E,
                               unsigned Offset, unsigned Size,
                               const Architecture &Arch);
/// @}

/// \name AMDGPUArithmetic.cpp
/// @{
std::optional<Arithmetic> arithmeticOf(const llvm::CallBase &Call);
bool divides(const llvm::CallBase &Call);
/// @}

/// \name AMDGPULanes.cpp
/// @{
/// Emits an i64 that has the bit of each active lane in which \p Flag is set.
llvm::Value *emitBallot(llvm::IRBuilderBase &B, llvm::Value *Flag);
llvm::Value *emitSameShuffle(llvm::IRBuilderBase &B,
                             const llvm::CallBase &Shuffle,
                             llvm::ArrayRef<llvm::Value *> Words,
                             const Architecture &Arch);
Target::MatrixTaint emitProductTaint(llvm::IRBuilderBase &B,
                                     const llvm::CallBase &Product,
                                     Target::OperandTaint Of, abi::Layout Map,
                                     const Architecture &Arch);
/// @}

/// \name AMDGPUWipe.cpp
/// @{
/// Gives each kernel one exit, which all its lanes reach together. With
/// \p WithWipe, that exit zeroes scratch memory and registers.
void emitEpilogues(llvm::Module &M, const Architecture &Arch, bool WithWipe);
/// @}

} // namespace amdgpu
} // namespace gputaint

#endif
