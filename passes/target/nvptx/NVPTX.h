//===- NVPTX.h - The target for NVIDIA GPUs ---------------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H
#define GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H

#include "passes/target/Target.h"
#include "ptx/Matrix.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createNVPTXTarget(const llvm::Module &M);

/// Returns 90 for sm_90a, and 0 if the function does not say.
unsigned architectureOf(const llvm::Function &F);

/// See Target::fixClangOutput().
bool fixClangOutputForNVPTX(llvm::Module &M);

/// See Target::disableHarmfulPasses().
void skipHarmfulPasses(llvm::Module &M);

/// \name NVPTXShared.cpp
/// See Target::emitWholeShared() and Target::reservedShared().
/// @{
Target::SharedRange emitWholeSharedOfNVPTX(llvm::IRBuilderBase &B);
llvm::GlobalVariable *reservedSharedOfNVPTX(llvm::Function &User);
void replaceReservedAddresses(llvm::Module &M);
/// Undoes that, once the passes have no more use for the variable.
void restoreReservedAddresses(llvm::Module &M);
/// @}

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
/// On a call whose effect on taint its model has. For an access to a matrix,
/// its text is the instruction's name.
constexpr llvm::StringLiteral ModelledMetadata = "gputaint.modelled";
/// On an `mma` whose operands are in order, and on the model of a chain of
/// products: the instruction's name.
constexpr llvm::StringLiteral ProductMetadata = "gputaint.product";
/// On a model that rearranges the bytes of its operands. Its text is one of the
/// two below, or the name of an access to a matrix.
constexpr llvm::StringLiteral ExchangeMetadata = "gputaint.exchange";

/// Each byte of the result depends on that byte of every operand.
constexpr llvm::StringLiteral UnionExchange = "union";
/// The result has as many bytes of the first operand as the second says, and
/// then zeros.
constexpr llvm::StringLiteral PrefixExchange = "prefix";

/// The text of a model whose value stands for that of the real call before it.
constexpr llvm::StringLiteral ResultModel = "result";
/// The text of the load or store of a lane's run; see ptx::Runs.
constexpr llvm::StringLiteral RunModel = "run";
/// The text of a model whose value only other models use.
constexpr llvm::StringLiteral InnerModel = "inner";

void tag(llvm::Instruction &I, llvm::StringRef Kind, llvm::StringRef Text = "");
/// Returns the text that tag() has given \p I, or nothing.
llvm::StringRef textOf(const llvm::Instruction &I, llvm::StringRef Kind);
/// Tags the instruction \p V as a model, and returns it.
llvm::Instruction *asModel(llvm::Value *V, llvm::StringRef Text);
/// Emits a model that is a call. Further metadata must give it its effect.
llvm::CallInst *emitModelCall(llvm::IRBuilderBase &B, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Operands,
                              llvm::StringRef Text);
void splitPtx(llvm::Function &F, ArithmeticWanted Wanted);
void modelIntrinsics(llvm::Function &F);
void removeModels(llvm::Function &F);
/// The model of a `cp.async`, for the call that is emitted next. It reads only
/// \p Valid bytes, unless that is null, and fills the rest with zeros.
void emitCopyModel(llvm::IRBuilderBase &B, llvm::Value *To, llvm::Value *From,
                   unsigned Size, llvm::Value *Valid);
/// Likewise for a `cp.async.bulk`.
void emitBulkCopyModel(llvm::IRBuilderBase &B, llvm::Value *To,
                       llvm::Value *From, llvm::Value *Size, bool CanBeSkipped);
/// Returns a structure of type \p Ty.
llvm::Value *pack(llvm::IRBuilderBase &B, llvm::Type *Ty,
                  llvm::ArrayRef<llvm::Value *> Members);
llvm::Value *emitShuffle(llvm::IRBuilderBase &B, llvm::Value *Word,
                         llvm::Value *From);
void emitWarpSync(llvm::IRBuilderBase &B);
llvm::Value *emitLane(llvm::IRBuilderBase &B);
/// The constraint of an operand of that many bits, or nothing.
llvm::StringRef constraintFor(unsigned Bits);
/// @}

/// \name NVPTXFragments.cpp
/// @{
/// The layout of an access to a matrix that has a model.
ptx::Runs runsOf(llvm::StringRef Name);
/// Adds the model of \p Real, a `wmma.load` or `wmma.store`.
void modelFragment(llvm::CallInst &Real, llvm::StringRef Name);
/// Likewise for an `ldmatrix` or `stmatrix`. \p Row is this lane's address.
void modelRowAccess(llvm::CallInst &Real, llvm::StringRef Mnemonic,
                    llvm::Value *Row);
/// Emits a model with ExchangeMetadata, whose text is \p How.
llvm::CallInst *emitExchangeModel(llvm::IRBuilderBase &B, llvm::Type *Result,
                                  llvm::ArrayRef<llvm::Value *> Operands,
                                  llvm::StringRef How);
/// These three are Target::emitExchange(), emitMatrixFlags() and
/// emitMatrixLabels().
Target::Words emitExchangeOfTaint(llvm::IRBuilderBase &B,
                                  const llvm::CallBase &Model,
                                  llvm::ArrayRef<Target::Words> Sent,
                                  abi::Layout Map);
Target::MatrixTaint emitFlagsOfProduct(llvm::IRBuilderBase &B,
                                       const llvm::CallBase &Product,
                                       Target::OperandTaint Test);
Target::MatrixTaint emitLabelsOfProduct(llvm::IRBuilderBase &B,
                                        const llvm::CallBase &Product,
                                        Target::OperandTaint Labels);
/// Moves the bits of each lane's \p Mask as \p How moves bytes.
llvm::Value *exchangeBits(llvm::IRBuilderBase &B, const ptx::Exchange &How,
                          llvm::Value *Mask);
/// Whether the matrix access with this name is a store.
bool storesFragment(llvm::StringRef Name);
/// Makes \p Real store zeros wherever some lane's \p Run has a zero byte.
void withholdFragment(llvm::CallInst &Real, llvm::Value *Run);
/// @}

/// \name NVPTXProducts.cpp
/// @{
std::optional<ptx::Product> productOf(const llvm::CallBase &Call);
/// Gives each chain of products one model, and puts the loads of runs together.
/// It comes after the models of the accesses.
void modelProducts(llvm::Function &F);
/// @}

/// \name NVPTXArithmetic.cpp
/// See Target::arithmeticOf() and Target::divides().
/// @{
std::optional<Arithmetic> arithmeticOfNVPTX(const llvm::CallBase &Call);
bool dividesOnNVPTX(const llvm::CallBase &Call);
/// Whether assembly must be taken apart for those to see what is wanted.
bool hidesArithmetic(const ptx::Program &Program, ArithmeticWanted Wanted);
/// @}

/// The effect of a call to inline PTX.
Effect effectOfPtx(const llvm::CallBase &Call);
/// The traits of all its statements together.
Trait traitsOfPtx(const llvm::CallBase &Call);

/// See Target::shieldFromSleds().
void loadDescriptorEarly(llvm::Function &Kernel);

/// See Target::exposeExit().
void exposePtxExit(llvm::CallInst &Call);

} // namespace gputaint

#endif
