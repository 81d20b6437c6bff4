//===- NVPTX.h - The target for NVIDIA GPUs ---------------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H
#define GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H

#include "passes/target/Target.h"
#include "ptx/Matrix.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createNVPTXTarget(const llvm::Module &M);

/// See Target::mend().
bool mendNVPTX(llvm::Module &M);

/// See Target::spareBackEnd().
void skipHarmfulPasses(llvm::Module &M);

enum class Shape : uint8_t {
  /// Byte N of the result depends on byte N of the sources.
  Bytewise,
  /// The whole result, or each half of a packed one, depends on the sources.
  Arithmetic,
  /// Arithmetic that also reads the carry flag.
  WithCarry,
  /// Acts on state that holds none of the program's data.
  Control,
  /// Writes no register.
  Inert,
  Branch,
  /// These reach beyond their operands.
  Memory,
  Copy,
  Collective,
  Matrix,
};

std::optional<Shape> shapeOf(const ptx::Statement &S);
bool isSpecialRegister(llvm::StringRef Name);

/// \name PtxSplit.cpp and NVPTXModels.cpp
/// See Target::addModels().
/// @{
/// On an instruction that only tracking sees. Its text says what it stands for.
constexpr llvm::StringLiteral ModelMetadata = "gputaint.model";
/// On a call whose effect on taint its model has.
constexpr llvm::StringLiteral ModelledMetadata = "gputaint.modelled";
/// On an `mma` whose operands are in order: its mnemonic.
constexpr llvm::StringLiteral ProductMetadata = "gputaint.product";
/// On the model that hands out the rows of an `ldmatrix`, each lane's own in
/// its operand: the instruction's mnemonic.
constexpr llvm::StringLiteral RowsMetadata = "gputaint.rows";

void tag(llvm::Instruction &I, llvm::StringRef Kind, llvm::StringRef Text = "");
void splitPtx(llvm::Function &F);
void modelIntrinsics(llvm::Function &F);
void removeModels(llvm::Function &F);
/// The model of a copy, for the call that is emitted next. \p Valid may be
/// null.
void emitCopyModel(llvm::IRBuilderBase &B, llvm::Value *To, llvm::Value *From,
                   llvm::Value *Size, llvm::Value *Valid, bool CanBeSkipped);
/// Returns the model of the result of \p Real, an `ldmatrix` of \p Matrices
/// that has just been emitted. \p Row is this lane's address.
llvm::Value *emitRowsModel(llvm::IRBuilderBase &B, llvm::CallInst &Real,
                           llvm::StringRef Mnemonic, llvm::Value *Row,
                           unsigned Matrices);
/// Hands out the rows' taint, \p Mask in this lane, as \p Model does the rows.
llvm::Value *emitRowsShuffle(llvm::IRBuilderBase &B,
                             const llvm::CallBase &Model, llvm::Value *Mask);
llvm::Value *emitShuffle(llvm::IRBuilderBase &B, llvm::Value *Word,
                         llvm::Value *From);
void emitWarpSync(llvm::IRBuilderBase &B);
llvm::Value *emitLane(llvm::IRBuilderBase &B);
/// The constraint of an operand of that many bits, or nothing.
llvm::StringRef constraintFor(unsigned Bits);
std::optional<ptx::Product> productOf(const llvm::CallBase &Call);
/// @}

/// The effect of a call to inline PTX.
Effect effectOfPtx(const llvm::CallBase &Call);

/// See Target::exposeExit().
void exposePtxExit(llvm::CallInst &Call);

} // namespace gputaint

#endif
