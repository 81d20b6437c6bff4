//===- NVPTXModels.cpp - Plain IR that stands for an instruction ----------===//
//
// A model is plain IR, such as a load, a store or a `memcpy`, that stands in
// for an instruction which accesses memory in a way of its own. The analyses,
// the checks and withholding then need to know only plain IR. NVPTX.h has a
// picture of the method.
//
// This file has the helpers that emit models, adds the models of intrinsics,
// and removes all models once the function has been tracked.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gputaint {
namespace {

/// The texts in ModelMetadata for the model of an asynchronous copy. With the
/// second, the real copy is skipped whenever withholding skips the model.
constexpr StringLiteral CopyModel = "copy", SkippableCopy = "skippable copy";

/// Emits inline PTX for the instruction \p Mnemonic, with the operands of its
/// model \p I, and gives it the model's uses. The caller erases the model. A
/// model has its data in one integer, which PTX may take as several registers.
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
      Value *Element =
          B.CreateTrunc(Parts == 1 ? Call : B.CreateExtractValue(Call, Part),
                        B.getIntNTy(Bits));
      Whole = B.CreateOr(
          B.CreateShl(B.CreateZExt(Element, Whole->getType()), Part * Bits),
          Whole);
    }
    I.replaceAllUsesWith(
        isa<AtomicCmpXchgInst>(I)
            ? pack(B, I.getType(),
                   {Whole, B.CreateICmpEQ(Whole, I.getOperand(1))})
            : Whole);
  }
}

/// Whether \p Intrinsic is an `ldmatrix` or `stmatrix` in the shape that has a
/// model, which is 8 by 8 elements of 16 bits.
bool movesRows(StringRef Intrinsic) {
  return Intrinsic.starts_with("llvm.nvvm.ldmatrix.sync.aligned.m8n8.") ||
         Intrinsic.starts_with("llvm.nvvm.stmatrix.sync.aligned.m8n8.");
}

} // namespace

void tag(Instruction &I, StringRef Kind, StringRef Text) {
  I.setMetadata(Kind, MDNode::get(I.getContext(),
                                  MDString::get(I.getContext(),
                                                Text.empty() ? Kind : Text)));
}

StringRef textOf(const Instruction &I, StringRef Kind) {
  const MDNode *Node =
      I.hasMetadataOtherThanDebugLoc() ? I.getMetadata(Kind) : nullptr;
  return Node ? cast<MDString>(Node->getOperand(0))->getString() : "";
}

Instruction *asModel(Value *V, StringRef Text) {
  tag(*cast<Instruction>(V), ModelMetadata, Text);
  return cast<Instruction>(V);
}

CallInst *emitModelCall(IRBuilderBase &B, Type *Result,
                        ArrayRef<Value *> Operands, StringRef Text) {
  std::string Constraints =
      join(SmallVector<StringRef>(ptx::outputTypes(Result).size(), "=r,"), "") +
      join(SmallVector<StringRef>(Operands.size(), "r"), ",");
  auto *Ty = FunctionType::get(
      Result, map_to_vector(Operands, [](Value *V) { return V->getType(); }),
      false);
  CallInst *Call =
      B.CreateCall(InlineAsm::get(Ty, "", Constraints, true), Operands);
  asModel(Call, Text);
  return Call;
}

Value *pack(IRBuilderBase &B, Type *Ty, ArrayRef<Value *> Members) {
  Value *Record = PoisonValue::get(Ty);
  for (auto [Index, Member] : enumerate(Members))
    Record = B.CreateInsertValue(Record, Member, Index);
  return Record;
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

void emitCopyModel(IRBuilderBase &B, Value *To, Value *From, unsigned Size,
                   Value *Valid) {
  // A model is never run, so it may load bytes that the copy must not touch.
  Value *Data = asModel(
      B.CreateAlignedLoad(B.getIntNTy(8 * Size), From, Align(Size)), CopyModel);
  if (Valid)
    Data = emitExchangeModel(B, Data->getType(), {Data, Valid}, PrefixExchange);
  asModel(B.CreateAlignedStore(Data, To, Align(Size)), CopyModel);
}

void emitBulkCopyModel(IRBuilderBase &B, Value *To, Value *From, Value *Size,
                       bool CanBeSkipped) {
  asModel(B.CreateMemCpy(To, Align(16), From, Align(16), Size),
          CanBeSkipped ? SkippableCopy : CopyModel);
}

void modelIntrinsics(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    auto *Call = dyn_cast<IntrinsicInst>(I);
    StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
    if (Name.starts_with("llvm.nvvm.wmma.") && !Name.contains(".mma.")) {
      modelFragment(*Call, Name);
    } else if (movesRows(Name)) {
      Name.consume_front("llvm.nvvm.");
      IRBuilder<> B(Call);
      modelRowAccess(*Call, Name,
                     B.CreateAddrSpaceCast(Call->getArgOperand(0),
                                           B.getPtrTy(ptx::SharedSpace)));
    } else if (unsigned Size = 0;
               Name.consume_front("llvm.nvvm.cp.async.c") &&
               to_integer(Name.split("global.").second.split('.').first,
                          Size)) {
      IRBuilder<> B(Call);
      emitCopyModel(B, Call->getArgOperand(0), Call->getArgOperand(1), Size,
                    Call->arg_size() > 2 ? Call->getArgOperand(2) : nullptr);
      tag(*Call, ModelledMetadata);
    }
  }
}

void removeModels(Function &F) {
  // A real instruction comes just before the model of its result, or just after
  // the model of its copy or store. Tracking may have put a branch between the
  // two, so the basic blocks are visited in reverse post-order, which keeps
  // them in that order. Real is the latest real instruction. Copy and Arriving
  // come from a model whose real instruction is still to come.
  SmallVector<WeakTrackingVH> Dead;
  Instruction *Real = nullptr, *Copy = nullptr;
  WeakTrackingVH Arriving;
  SmallVector<Instruction *> Order;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Order, make_pointer_range(*BB));
  for (Instruction *I : Order) {
    if (!textOf(*I, ModelledMetadata).empty()) {
      Real = I;
      if (Arriving)
        withholdFragment(cast<CallInst>(*I), std::exchange(Arriving, nullptr));
      // Withholding has put the model under a condition. The real copy takes
      // its place there, and so is skipped when it would leak.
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
    if (Text == ResultModel)
      I->replaceAllUsesWith(Real);
    else if (Text == RunModel && isa<StoreInst>(I))
      Arriving = I->getOperand(0);
    else if (!is_contained({RunModel, CopyModel, InnerModel}, Text))
      restoreAccess(*I, Text);
    // The value of any other model is replaced by all ones. Withholding zeroes
    // the leaking bytes of what a model stores, so that value then becomes the
    // mask that withholdFragment() needs.
    else if (!I->getType()->isVoidTy())
      I->replaceAllUsesWith(I->getType()->isStructTy()
                                ? Constant::getNullValue(I->getType())
                                : Constant::getAllOnesValue(I->getType()));
    for (Value *Operand : I->operands())
      if (isa<Instruction>(Operand))
        Dead.emplace_back(Operand);
    I->eraseFromParent();
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
}

} // namespace gputaint
