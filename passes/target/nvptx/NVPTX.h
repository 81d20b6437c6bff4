//===- NVPTX.h - The target for NVIDIA GPUs ---------------------*- C++ -*-===//
//
// This header is private to the files that implement Target for NVIDIA.
// NVPTX.cpp has the class and the table of intrinsics, and each group below
// names the file that does its work.
//
// Most of the work is for inline PTX and the tensor cores, which access memory
// in ways of their own. While a function is tracked, plain IR called a model
// stands in for each such instruction:
//
//   asm "ld.global.u32 ..."       the program's code
//        | addModels()
//   load i32, !gputaint.model     what the filter and the tracker see
//        | tracking
//   shadow access; load i32
//        | removeModels()
//   shadow access; asm "ld.global.u32 ..."
//
// A simple access is replaced by its model and rebuilt from it, as above. A
// complex one stays beside its model, and is marked so that tracking ignores
// it. Metadata of the kinds below tells models from the program's own code.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H
#define GPUTAINT_PASSES_TARGET_NVPTX_NVPTX_H

#include "passes/target/Target.h"
#include "ptx/Matrix.h"

namespace gputaint {

llvm::Expected<std::unique_ptr<Target>>
createNVPTXTarget(const llvm::Module &M);

/// Returns the number of the architecture that \p F is built for, such as 90
/// for sm_90a. Returns 0 if the function does not say.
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
/// Undoes replaceReservedAddresses(), once the passes have no more use for the
/// variable.
void restoreReservedAddresses(llvm::Module &M);
/// @}

/// Says how taint flows through one statement of inline PTX.
enum class Shape : uint8_t {
  /// Byte N of the result depends on byte N of the sources.
  Bytewise,
  /// The whole result, or each half of a packed one, depends on the sources.
  Arithmetic,
  /// Arithmetic that also reads the carry flag.
  WithCarry,
  /// The statement acts on state that holds none of the program's data, such as
  /// an mbarrier.
  Control,
  /// The statement writes no register.
  Inert,
  Branch,
  /// These four reach beyond their operands, into memory or other lanes.
  /// Assembly that has one is taken apart by splitPtx().
  Memory,
  Copy,
  Collective,
  Matrix,
};

/// Returns std::nullopt if taint cannot be followed through \p S.
std::optional<Shape> shapeOf(const ptx::Statement &S);
bool isSpecialRegister(llvm::StringRef Name);

/// \name PtxSplit.cpp and NVPTXModels.cpp
/// See Target::addModels().
/// @{
/// Marks a model: an instruction that only tracking sees. The text says what it
/// stands for, and is either a PTX mnemonic or one of the kinds of model below.
constexpr llvm::StringLiteral ModelMetadata = "gputaint.model";
/// Marks a real call for which a model has been emitted. Tracking instruments
/// the model and ignores the call. For an access to a matrix, the text is the
/// instruction's name.
constexpr llvm::StringLiteral ModelledMetadata = "gputaint.modelled";
/// Marks assembly that is one `mma` with its operands in order, or the model of
/// a chain of products. The text is the instruction's name.
constexpr llvm::StringLiteral ProductMetadata = "gputaint.product";
/// Marks an exchange: a model that rearranges the bytes of its operands. The
/// text is one of the two below, or the name of an access to a matrix.
constexpr llvm::StringLiteral ExchangeMetadata = "gputaint.exchange";

/// In this exchange, each byte of the result depends on that byte of every
/// operand.
constexpr llvm::StringLiteral UnionExchange = "union";
/// In this exchange, the result has as many bytes of the first operand as the
/// second says, and then zeros.
constexpr llvm::StringLiteral PrefixExchange = "prefix";

/// The text of a model whose value is used in place of that of the real call
/// before it.
constexpr llvm::StringLiteral ResultModel = "result";
/// The text of a model that loads or stores one lane's run; see ptx::Runs.
constexpr llvm::StringLiteral RunModel = "run";
/// The text of a model whose value only other models use.
constexpr llvm::StringLiteral InnerModel = "inner";

/// Gives \p I metadata of \p Kind that holds \p Text, or if that is empty the
/// kind's own name.
void tag(llvm::Instruction &I, llvm::StringRef Kind, llvm::StringRef Text = "");
/// Returns the text that tag() has given \p I for \p Kind, or an empty string.
llvm::StringRef textOf(const llvm::Instruction &I, llvm::StringRef Kind);
/// Tags the instruction \p V as a model, and returns it.
llvm::Instruction *asModel(llvm::Value *V, llvm::StringRef Text);
/// Emits a model that is a call to empty assembly. The caller must give it its
/// effect, with ExchangeMetadata or ProductMetadata.
llvm::CallInst *emitModelCall(llvm::IRBuilderBase &B, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Operands,
                              llvm::StringRef Text);
/// Takes apart the inline PTX of \p F that cannot be tracked as a whole.
void splitPtx(llvm::Function &F, ArithmeticWanted Wanted);
/// Adds the models of the intrinsics for `wmma` accesses and for `cp.async`.
void modelIntrinsics(llvm::Function &F);
void removeModels(llvm::Function &F);
/// Emits the model of a `cp.async` of \p Size bytes, whose real call must come
/// next. Unless \p Valid is null, the copy reads only that many bytes, and
/// fills the rest with zeros.
void emitCopyModel(llvm::IRBuilderBase &B, llvm::Value *To, llvm::Value *From,
                   unsigned Size, llvm::Value *Valid);
/// Emits the model of a `cp.async.bulk`, whose real call must come next. With
/// \p CanBeSkipped, the real copy is skipped when it would leak and is
/// withheld.
void emitBulkCopyModel(llvm::IRBuilderBase &B, llvm::Value *To,
                       llvm::Value *From, llvm::Value *Size, bool CanBeSkipped);
/// Emits a structure of type \p Ty that has \p Members.
llvm::Value *pack(llvm::IRBuilderBase &B, llvm::Type *Ty,
                  llvm::ArrayRef<llvm::Value *> Members);
/// Emits a read of \p Word from the lane \p From. The whole warp must run it.
llvm::Value *emitShuffle(llvm::IRBuilderBase &B, llvm::Value *Word,
                         llvm::Value *From);
void emitWarpSync(llvm::IRBuilderBase &B);
llvm::Value *emitLane(llvm::IRBuilderBase &B);
/// Returns the constraint of inline PTX for a register of \p Bits bits, or an
/// empty string if there is no such register.
llvm::StringRef constraintFor(unsigned Bits);
/// @}

/// \name NVPTXFragments.cpp
/// @{
/// Returns the layout of the matrix access \p Name, which must be one that gets
/// a model.
ptx::Runs runsOf(llvm::StringRef Name);
/// Adds the model of \p Real, a `wmma.load` or `wmma.store`.
void modelFragment(llvm::CallInst &Real, llvm::StringRef Name);
/// Adds the model of \p Real, an `ldmatrix` or `stmatrix`. \p Row is the
/// address that this lane gives it.
void modelRowAccess(llvm::CallInst &Real, llvm::StringRef Mnemonic,
                    llvm::Value *Row);
/// Emits a model with ExchangeMetadata, whose text is \p How.
llvm::CallInst *emitExchangeModel(llvm::IRBuilderBase &B, llvm::Type *Result,
                                  llvm::ArrayRef<llvm::Value *> Operands,
                                  llvm::StringRef How);
/// These three implement Target::emitExchange(), emitMatrixFlags() and
/// emitMatrixLabels(). They and exchangeBits() are in NVPTXLanes.cpp.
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
/// Moves the bits of each lane's \p Mask, which has one for each byte, as
/// \p How moves the bytes.
llvm::Value *exchangeBits(llvm::IRBuilderBase &B, const ptx::Exchange &How,
                          llvm::Value *Mask);
/// Whether the matrix access with this name is a store.
bool storesFragment(llvm::StringRef Name);
/// Makes the matrix store \p Real write zeros in place of the bytes that are
/// withheld. \p Run is what this lane's model would store: zeros in those
/// bytes, and ones in all others.
void withholdFragment(llvm::CallInst &Real, llvm::Value *Run);
/// @}

/// \name NVPTXProducts.cpp
/// @{
/// Returns the shape of \p Call if it is a matrix product or the model of one.
std::optional<ptx::Product> productOf(const llvm::CallBase &Call);
/// Gives each chain of products one model, and moves the loads of runs
/// together. This must come after the accesses have got their models.
void modelProducts(llvm::Function &F);
/// @}

/// \name NVPTXArithmetic.cpp
/// See Target::arithmeticOf() and Target::divides().
/// @{
std::optional<Arithmetic> arithmeticOfNVPTX(const llvm::CallBase &Call);
bool dividesOnNVPTX(const llvm::CallBase &Call);
/// Whether \p Program has several statements, among which is arithmetic that
/// tracking must see by itself. The two functions above look only at whole
/// calls, so such assembly has to be taken apart.
bool hidesArithmetic(const ptx::Program &Program, ArithmeticWanted Wanted);
/// @}

/// Returns the effect of a call to inline PTX.
Effect effectOfPtx(const llvm::CallBase &Call);
/// Returns the traits of all the statements of inline PTX together.
Trait traitsOfPtx(const llvm::CallBase &Call);

/// See Target::shieldFromSleds().
void loadDescriptorEarly(llvm::Function &Kernel);

/// See Target::exposeExit().
void exposePtxExit(llvm::CallInst &Call);

} // namespace gputaint

#endif
