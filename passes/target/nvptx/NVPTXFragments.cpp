//===- NVPTXFragments.cpp - One shadow access for a whole fragment --------===//
//
// The elements that a lane holds of a matrix are scattered in memory, and would
// take a shadow access each. So the model of the instruction divides the matrix
// in another way. Each lane loads or stores one run of adjacent bytes, and an
// exchange between the lanes leads from the runs to the registers, or back:
//
//     memory  <-- one access -->  runs  <-- a few shuffles -->  registers
//
// Only taint takes this route. The real instruction stays, and moves the data.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

/// CUDA requires each row of a matrix to start at a multiple of this, or of the
/// row's own length if that is less.
constexpr unsigned RowAlignment = 16;

/// Returns the operands of \p Store that hold the matrix.
MutableArrayRef<Use> storedRegisters(CallInst &Store, const ptx::Runs &Layout) {
  unsigned Count = Layout.ToRegisters.Bytes / Layout.RegisterBytes;
  // In assembly the address may take any number of operands, so the registers
  // are counted from the end.
  return {Store.isInlineAsm() ? Store.arg_end() - Count : Store.arg_begin() + 1,
          Count};
}

/// Adds the model of \p Real, in which this lane's run is at \p Address.
/// modelProducts() later puts the warp's barriers around the loads.
void modelRuns(CallInst &Real, StringRef Name, Value *Address,
               Align Alignment) {
  ptx::Runs Layout = runsOf(Name);
  tag(Real, ModelledMetadata, Name);
  IRBuilder<> B(&Real);
  Type *Run = B.getIntNTy(8 * Layout.bytes());
  auto MoveAfterReal = [&] {
    B.SetInsertPoint(Real.getParent(), std::next(Real.getIterator()));
  };
  if (!storesFragment(Name)) {
    MoveAfterReal();
    Value *LaneRun =
        asModel(B.CreateAlignedLoad(Run, Address, Alignment), RunModel);
    Real.replaceAllUsesWith(asModel(
        emitExchangeModel(B, Real.getType(), LaneRun, Name), ResultModel));
    return;
  }
  auto Registers = to_vector_of<Value *>(storedRegisters(Real, Layout));
  Type *Record = StructType::get(
      B.getContext(),
      map_to_vector(Registers, [](Value *V) { return V->getType(); }));
  emitWarpSync(B);
  Value *LaneRun = emitExchangeModel(B, Run, pack(B, Record, Registers), Name);
  asModel(B.CreateAlignedStore(LaneRun, Address, Alignment), RunModel);
  MoveAfterReal();
  emitWarpSync(B);
}

} // namespace

bool storesFragment(StringRef Name) {
  return Name.contains(".store.") || Name.starts_with("stmatrix");
}

ptx::Runs runsOf(StringRef Name) {
  std::optional<ptx::Runs> Layout = ptx::Runs::parse(Name);
  if (!Layout)
    llvm_unreachable("only an access that is understood gets a model");
  return *Layout;
}

void modelFragment(CallInst &Real, StringRef Name) {
  std::optional<ptx::Runs> Layout = ptx::Runs::parse(Name);
  if (!Layout)
    return;
  IRBuilder<> B(&Real);
  Value *Stride = B.getInt64(Layout->RowBytes);
  if (Name.contains(".stride"))
    Stride = B.CreateLShr(
        B.CreateMul(B.CreateZExt(Real.getArgOperand(Real.arg_size() - 1),
                                 B.getInt64Ty()),
                    B.getInt64(Layout->ElementBits)),
        3);
  Align Alignment(std::min(Layout->bytes(), RowAlignment));
  if (auto *Fixed = dyn_cast<ConstantInt>(Stride))
    Alignment = commonAlignment(Alignment, Fixed->getZExtValue());

  Value *Lane = B.CreateZExt(emitLane(B), B.getInt64Ty());
  unsigned LanesPerRow = Layout->RowBytes / Layout->bytes();
  Value *Row = B.CreateMul(B.CreateLShr(Lane, Log2_32(LanesPerRow)), Stride);
  Value *InRow = B.CreateMul(B.CreateAnd(Lane, LanesPerRow - 1),
                             B.getInt64(Layout->bytes()));
  modelRuns(Real, Name,
            B.CreatePtrAdd(Real.getArgOperand(0), B.CreateAdd(Row, InRow)),
            Alignment);
}

void modelRowAccess(CallInst &Real, StringRef Mnemonic, Value *Row) {
  // With fewer than four matrices, the addresses of the last lanes need not be
  // valid. Those lanes repeat the runs of the first.
  if (unsigned Rows = 2 * runsOf(Mnemonic).ToRegisters.Bytes; Rows < 32) {
    IRBuilder<> B(&Real);
    Value *RowAddress = B.CreatePtrToInt(Row, B.getInt32Ty());
    Value *Used =
        emitShuffle(B, RowAddress, B.CreateAnd(emitLane(B), Rows - 1));
    Row = B.CreatePtrAdd(Row, B.CreateSub(Used, RowAddress));
  }
  modelRuns(Real, Mnemonic, Row, Align(RowAlignment));
}

CallInst *emitExchangeModel(IRBuilderBase &B, Type *Result,
                            ArrayRef<Value *> Operands, StringRef How) {
  CallInst *Model = emitModelCall(B, Result, Operands, InnerModel);
  tag(*Model, ExchangeMetadata, How);
  return Model;
}

void withholdFragment(CallInst &Real, Value *Run) {
  // A constant means that tracking has added no code to withhold bytes. That is
  // so for a store to an array, unless it goes through a declared sink.
  if (isa<Constant>(Run))
    return;
  ptx::Runs Layout = runsOf(textOf(Real, ModelledMetadata));
  IRBuilder<> B(&Real);
  BasicBlock *Before = Real.getParent();
  Value *Zeros = B.CreateNot(Run);
  Value *Any = B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                                 {B.getInt32(~0U), B.CreateIsNotNull(Zeros)});
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      Any, &Real, false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));

  // Multiplying by Gather collects the lowest bit of each byte of a word in its
  // top byte. Multiplying by Scatter spreads four bits out to a byte each.
  constexpr uint32_t LowBits = 0x01010101, Gather = 0x01020408,
                     Scatter = 0x00204081;
  SmallVector<Value *> Parts;
  for (uint64_t Byte = 0; Byte < Layout.bytes(); Byte += 4) {
    Value *Word = B.CreateTrunc(B.CreateLShr(Zeros, 8 * Byte), B.getInt32Ty());
    Word = B.CreateMul(B.CreateAnd(Word, LowBits), B.getInt32(Gather));
    Parts.push_back(B.CreateShl(B.CreateLShr(Word, 24), Byte));
  }
  Value *Withheld = exchangeBits(B, Layout.ToRegisters, B.CreateOr(Parts));

  uint64_t Byte = 0;
  for (Use &Register : storedRegisters(Real, Layout)) {
    Value *Rest =
        B.CreateBitCast(Register, B.getIntNTy(8 * Layout.RegisterBytes));
    for (uint64_t Done = 0; Done < Layout.RegisterBytes; Done += 4, Byte += 4) {
      Value *Word = B.CreateMul(B.CreateAnd(B.CreateLShr(Withheld, Byte), 15),
                                B.getInt32(Scatter));
      Word = B.CreateMul(B.CreateAnd(Word, LowBits), B.getInt32(0xff));
      Rest = B.CreateAnd(
          Rest, B.CreateNot(B.CreateShl(B.CreateZExt(Word, Rest->getType()),
                                        8 * Done)));
    }
    PHINode *Stored =
        PHINode::Create(Register->getType(), 2, "", Real.getIterator());
    Stored->addIncoming(Register, Before);
    Stored->addIncoming(B.CreateBitCast(Rest, Register->getType()),
                        B.GetInsertBlock());
    Register.set(Stored);
  }
}

} // namespace gputaint
