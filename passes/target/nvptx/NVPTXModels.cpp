//===- NVPTXModels.cpp - Plain IR that stands for an instruction ----------===//
//
// While a function is tracked, loads, stores and copies stand for the
// instructions that access memory in their own way. The analyses, the checks
// and withholding thus need to know only the former.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gputaint {
namespace {

/// The texts of the models that are not an access's mnemonic.
constexpr StringLiteral
    CopyModel = "copy",
    SkippableCopy = "skippable copy", FragmentModel = "fragment",
    /// A freeze of the model's value, or of what the store before it stores.
    ResultModel = "result", StoredModel = "stored";

StringRef textOf(const Instruction &I, StringRef Kind) {
  const MDNode *Node =
      I.hasMetadataOtherThanDebugLoc() ? I.getMetadata(Kind) : nullptr;
  return Node ? cast<MDString>(Node->getOperand(0))->getString() : "";
}

Value *pack(IRBuilderBase &B, Type *Ty, ArrayRef<Value *> Registers) {
  if (!Ty->isStructTy())
    return B.CreateBitCast(Registers.front(), Ty);
  Value *Record = PoisonValue::get(Ty);
  for (auto [Index, Register] : enumerate(Registers))
    Record = B.CreateInsertValue(
        Record, B.CreateBitCast(Register, Ty->getStructElementType(Index)),
        Index);
  return Record;
}

Instruction *tagged(Value *V, StringRef Text) {
  tag(*cast<Instruction>(V), ModelMetadata, Text);
  return cast<Instruction>(V);
}

void modelFragment(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  Value *Stride = Name.contains(".stride")
                      ? Call.getArgOperand(Call.arg_size() - 1)
                      : nullptr;
  ptx::Pieces All = ptx::piecesOfFragment(B, Name, emitLane(B),
                                          Call.getArgOperand(0), Stride);
  if (All.empty())
    return;
  tag(Call, ModelledMetadata);
  emitWarpSync(B);
  SmallVector<Value *> Values;
  if (Name.contains(".load.")) {
    B.SetInsertPoint(Call.getNextNode());
    for (const ptx::Piece &P : All)
      Values.push_back(
          tagged(B.CreateLoad(B.getIntNTy(P.Bits), P.Address), FragmentModel));
    Value *Model = pack(B, Call.getType(), ptx::joinPieces(B, All, Values));
    Call.replaceAllUsesWith(tagged(B.CreateFreeze(Model), ResultModel));
    return emitWarpSync(B);
  }
  auto Stored =
      make_range(Call.arg_begin() + 1, Call.arg_end() - (Stride != nullptr));
  for (Value *V : Stored)
    Values.push_back(B.CreateBitCast(
        V, B.getIntNTy(V->getType()->getPrimitiveSizeInBits())));
  SmallVector<Value *> Echoes;
  for (StoreInst *Store : ptx::storePieces(B, All, Values)) {
    tagged(Store, FragmentModel);
    Echoes.push_back(tagged(new FreezeInst(Store->getValueOperand(), "",
                                           std::next(Store->getIterator())),
                            StoredModel));
  }
  for (auto [Operand, Register] : zip(Stored, ptx::joinPieces(B, All, Echoes)))
    Operand.set(B.CreateBitCast(Register, Operand->getType()));
  B.SetInsertPoint(Call.getNextNode());
  emitWarpSync(B);
}

/// Puts the instruction \p Mnemonic back in the place of its model.
void restoreAccess(Instruction &I, StringRef Mnemonic) {
  ptx::Statement S =
      cantFail(ptx::parse((Mnemonic + ";").str())).Statements.front();
  unsigned Bits = S.Types.front().bits();
  unsigned Parts = I.getAccessType()->getScalarSizeInBits() / Bits;
  IRBuilder<> B(&I);
  Type *Register = B.getIntNTy(std::max(Bits, 16U));
  SmallVector<std::string> Operands, Constraints;
  auto AddList = [&](StringRef Mode) {
    SmallVector<std::string> List;
    for (unsigned Part = 0; Part < Parts; ++Part) {
      List.push_back("$" + utostr(Constraints.size()));
      Constraints.push_back(
          (Mode + constraintFor(Register->getIntegerBitWidth())).str());
    }
    Operands.push_back(Parts == 1 ? List.front()
                                  : "{" + join(List, ", ") + "}");
  };
  bool Returns = S.Opcode != "st" && S.Opcode != "red";
  if (Returns)
    AddList("=");
  unsigned Pointer = isa<StoreInst>(I);
  SmallVector<Value *> Inputs{I.getOperand(Pointer)};
  Operands.push_back("[$" + utostr(Constraints.size()) + "]");
  Constraints.emplace_back("l");
  for (const Use &Data : I.operands())
    if (Data.getOperandNo() != Pointer) {
      AddList("");
      for (uint64_t Part = 0; Part < Parts; ++Part)
        Inputs.push_back(
            B.CreateZExtOrTrunc(B.CreateLShr(Data, Part * Bits), Register));
    }
  CallInst *Call =
      emitFixedAsm(B, (Mnemonic + " " + join(Operands, ", ") + ";").str(),
                   join(Constraints, ",") + ",~{memory}",
                   SmallVector<Type *>(Returns ? Parts : 0, Register), Inputs);
  if (Returns) {
    Value *Whole = Constant::getNullValue(I.getAccessType());
    for (uint64_t Part = 0; Part < Parts; ++Part) {
      Value *Own =
          B.CreateTrunc(Parts == 1 ? Call : B.CreateExtractValue(Call, Part),
                        B.getIntNTy(Bits));
      Whole = B.CreateOr(
          B.CreateShl(B.CreateZExt(Own, Whole->getType()), Part * Bits), Whole);
    }
    I.replaceAllUsesWith(
        isa<AtomicCmpXchgInst>(I)
            ? pack(B, I.getType(),
                   {Whole, B.CreateICmpEQ(Whole, I.getOperand(1))})
            : Whole);
  }
}

} // namespace

void tag(Instruction &I, StringRef Kind, StringRef Text) {
  I.setMetadata(Kind, MDNode::get(I.getContext(),
                                  MDString::get(I.getContext(),
                                                Text.empty() ? Kind : Text)));
}

StringRef constraintFor(unsigned Bits) {
  constexpr std::pair<unsigned, StringLiteral> Constraints[] = {
      {1, "b"}, {16, "h"}, {32, "r"}, {64, "l"}, {128, "q"}};
  for (auto [Size, Code] : Constraints)
    if (Size == Bits)
      return Code;
  return "";
}

void emitWarpSync(IRBuilderBase &B) {
  B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, B.getInt32(~0U));
}
Value *emitLane(IRBuilderBase &B) {
  return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
}

Value *emitShuffle(IRBuilderBase &B, Value *Word, Value *From) {
  return B.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                           {B.getInt32(~0U), Word, From, B.getInt32(31)});
}

Value *emitRowsModel(IRBuilderBase &B, CallInst &Real, StringRef Mnemonic,
                     Value *Row, unsigned Matrices) {
  tag(Real, ModelledMetadata);
  // The addresses of the other lanes need not be valid.
  if (Matrices < 4) {
    Value *Own = B.CreatePtrToInt(Row, B.getInt32Ty());
    Value *Used =
        emitShuffle(B, Own, B.CreateAnd(emitLane(B), (8 * Matrices) - 1));
    Row = B.CreatePtrAdd(Row, B.CreateSub(Used, Own));
  }
  Value *Own = tagged(B.CreateAlignedLoad(B.getInt128Ty(), Row, Align(16)),
                      FragmentModel);
  CallInst *Model = emitFixedAsm(
      B, "", join(SmallVector<StringRef>(Matrices, "=r,"), "") + "q",
      SmallVector<Type *>(Matrices, B.getInt32Ty()), Own);
  tag(*Model, RowsMetadata, Mnemonic);
  return tagged(Model, ResultModel);
}

Value *emitRowsShuffle(IRBuilderBase &B, const CallBase &Model, Value *Mask) {
  bool Transposed = textOf(Model, RowsMetadata).contains(".trans");
  Value *Lane = emitLane(B);
  Value *Group = B.CreateLShr(Lane, 2),
        *Pair = B.CreateShl(B.CreateAnd(Lane, 3), 1), *Result = B.getInt32(0);
  // A register then has an element of each of two rows.
  if (Transposed)
    Mask = B.CreateOr(
        Mask, B.CreateShl(emitShuffle(B, Mask, B.CreateOr(Lane, 1)), 16));
  for (uint64_t Matrix = 0; Matrix < ptx::outputTypes(Model.getType()).size();
       ++Matrix) {
    Value *Row =
        emitShuffle(B, Mask, B.CreateOr(Transposed ? Pair : Group, 8 * Matrix));
    Value *Own = B.CreateAnd(
        B.CreateLShr(Row, B.CreateShl(Transposed ? Group : Pair, 1)),
        Transposed ? 0x30003 : 15);
    if (Transposed)
      Own = B.CreateAnd(B.CreateOr(Own, B.CreateLShr(Own, 14)), 15);
    Result = B.CreateOr(B.CreateShl(Own, 4 * Matrix), Result);
  }
  return Result;
}

std::optional<ptx::Product> productOf(const CallBase &Call) {
  StringRef Name =
      Call.isInlineAsm() ? textOf(Call, ProductMetadata) : spelling(Call);
  return Name.contains("mma.") ? ptx::Product::parse(Name) : std::nullopt;
}

void emitCopyModel(IRBuilderBase &B, Value *To, Value *From, Value *Size,
                   Value *Valid, bool CanBeSkipped) {
  if (Valid)
    tagged(B.CreateMemSet(To, B.getInt8(0), Size, Align(4)), CopyModel);
  tagged(B.CreateMemCpy(To, Align(4), From, Align(4), Valid ? Valid : Size),
         CanBeSkipped ? SkippableCopy : CopyModel);
}

void modelIntrinsics(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    auto *Call = dyn_cast<IntrinsicInst>(I);
    StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
    if (Name.starts_with("llvm.nvvm.wmma.") && !Name.contains(".mma.")) {
      modelFragment(*Call, Name);
    } else if (unsigned Size = 0;
               Name.consume_front("llvm.nvvm.cp.async.c") &&
               to_integer(Name.split("global.").second.split('.').first,
                          Size)) {
      IRBuilder<> B(Call);
      emitCopyModel(
          B, Call->getArgOperand(0), Call->getArgOperand(1), B.getInt32(Size),
          Call->arg_size() > 2 ? Call->getArgOperand(2) : nullptr, false);
      tag(*Call, ModelledMetadata);
    }
  }
}

void removeModels(Function &F) {
  // What a model stands for comes just before its result, or just after its
  // copy, unless tracking has put a branch between them.
  SmallVector<WeakTrackingVH> Dead;
  Instruction *Real = nullptr, *Copy = nullptr;
  Value *Stored = nullptr;
  SmallVector<Instruction *> Order;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Order, make_pointer_range(*BB));
  for (Instruction *I : Order) {
    if (!textOf(*I, ModelledMetadata).empty()) {
      Real = I;
      // With the model, a copy that is withheld is skipped.
      if (Copy) {
        I->moveBefore(Copy->getIterator());
        std::exchange(Copy, nullptr)->eraseFromParent();
      }
    }
    StringRef Text = textOf(*I, ModelMetadata);
    if (Text.empty())
      continue;
    if (Text == SkippableCopy) {
      Copy = I;
      continue;
    }
    if (Text == ResultModel || Text == StoredModel)
      I->replaceAllUsesWith(Text == ResultModel ? Real : Stored);
    else if (Text == FragmentModel && isa<StoreInst>(I))
      Stored = I->getOperand(0);
    else if (Text == FragmentModel)
      I->replaceAllUsesWith(Constant::getNullValue(I->getType()));
    else if (Text != CopyModel)
      restoreAccess(*I, Text);
    for (Value *Operand : I->operands())
      if (isa<Instruction>(Operand))
        Dead.emplace_back(Operand);
    I->eraseFromParent();
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
}

} // namespace gputaint
