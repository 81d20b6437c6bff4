//===- AMDGPU.h - The target for AMD GPUs -----------------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_AMDGPU_AMDGPU_H
#define GPUTAINT_PASSES_TARGET_AMDGPU_AMDGPU_H

#include "common/Architectures.h"
#include "passes/target/Target.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createAMDGPUTarget(const llvm::Module &M);

namespace amdgpu {

using Architecture = AmdArchitecture;

/// Offsets in HSA's kernel dispatch packet.
constexpr unsigned PrivateSizeField = 24, SharedSizeField = 28;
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
/// An i64 with the bit of each active lane in which \p Flag is set.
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
/// Gives each kernel one exit, which all its lanes reach together. \p WithWipe,
/// the exit zeroes scratch and registers.
void emitEpilogues(llvm::Module &M, const Architecture &Arch, bool WithWipe);
/// @}

} // namespace amdgpu
} // namespace gputaint

#endif
