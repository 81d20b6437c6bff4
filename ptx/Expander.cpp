//===- Expander.cpp - Inline PTX as a function ----------------------------===//

#include "ptx/Expander.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace gputaint::ptx {

SmallVector<llvm::Type *> outputTypes(llvm::Type *Result) {
  if (Result->isStructTy())
    return SmallVector<llvm::Type *>(Result->subtypes());
  return Result->isVoidTy() ? SmallVector<llvm::Type *>() : SmallVector{Result};
}

Expander::Expander(IRBuilderBase &B, Function &F, const InlineAsm &Asm,
                   const Program &Source)
    : B(B), F(F), Source(Source) {
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
  bindArguments(Asm);
  for (unsigned Bits : Source.RegisterBits)
    Registers.push_back(B.CreateAlloca(B.getIntNTy(Bits)));
  for (const Statement &S : Source.Statements)
    if (!S.Label.empty() &&
        !Labels.try_emplace(S.Label, BasicBlock::Create(F.getContext(), "", &F))
             .second)
      reject();
}

void Expander::branch() {
  B.CreateBr(label(operand(0).Text));
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
}

unsigned Expander::vectorLength() const {
  if (has("v8"))
    return 8;
  if (has("v4"))
    return 4;
  return has("v2") ? 2 : 1;
}

Type Expander::accessType() {
  if (vectorLength() == 1)
    return type();
  return {Type::Bits, type().bits() * vectorLength(), 1};
}

Value *Expander::address(unsigned Index, unsigned Space) {
  const Operand &Op = operand(Index);
  if (Op.Kind != Operand::Address) {
    reject();
    return ConstantPointerNull::get(B.getPtrTy(Space));
  }
  Value *Offset = B.getInt64(Op.Value);
  for (const Operand &Part : drop_begin(Op.Parts))
    Offset = B.CreateAdd(Offset, read(Part, {Type::Signed, 64, 1}));
  return B.CreatePtrAdd(
      B.CreateIntToPtr(read(Op.Parts.front(), DoubleWord), B.getPtrTy(Space)),
      Offset);
}

void Expander::bindArguments(const InlineAsm &Asm) {
  for (llvm::Type *Output : outputTypes(F.getReturnType()))
    Arguments.push_back(B.CreateAlloca(
        B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Output))));
  Argument *Next = F.arg_begin();
  for (const InlineAsm::ConstraintInfo &Info : Asm.ParseConstraints()) {
    if (Info.isIndirect)
      return reject();
    if (Info.Type != InlineAsm::isInput)
      continue;
    Value *Input = asInteger(Next++);
    Arguments.push_back(B.CreateAlloca(Input->getType()));
    B.CreateStore(Input, Arguments.back());
    if (unsigned Tied = 0; to_integer(Info.Codes.front(), Tied))
      B.CreateStore(
          B.CreateZExtOrTrunc(Input, Arguments[Tied]->getAllocatedType()),
          Arguments[Tied]);
  }
}

Error Expander::run() {
  for (const Statement &S : Source.Statements) {
    Current = &S;
    expandStatement();
    if (Rejected)
      return createStringError("unsupported PTX instruction '" + S.Mnemonic +
                               "'");
  }
  emitReturn();
  DominatorTree Dominators(F);
  append_range(Registers, Arguments);
  PromoteMemToReg(Registers, Dominators);
  return Error::success();
}

void Expander::expandStatement() {
  if (!Current->Label.empty()) {
    B.CreateBr(label(Current->Label));
    return B.SetInsertPoint(label(Current->Label));
  }
  const std::optional<Operand> &Guard = Current->Guard;
  if (!Guard)
    return emitStatement();
  BasicBlock *Taken = BasicBlock::Create(F.getContext(), "", &F);
  BasicBlock *After = BasicBlock::Create(F.getContext(), "", &F);
  B.CreateCondBr(read(*Guard, Predicate), Taken, After);
  B.SetInsertPoint(Taken);
  emitStatement();
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void Expander::emitReturn() {
  SmallVector<Value *> Results;
  for (auto [Ty, Slot] : zip_first(outputTypes(F.getReturnType()), Arguments))
    Results.push_back(B.CreateBitOrPointerCast(
        B.CreateLoad(Slot->getAllocatedType(), Slot), Ty));
  if (Results.empty())
    B.CreateRetVoid();
  else if (F.getReturnType()->isStructTy())
    B.CreateAggregateRet(Results.data(), Results.size());
  else
    B.CreateRet(Results.front());
}

const Operand &Expander::operand(unsigned Index) {
  if (Index < operandCount())
    return Current->Operands[Index];
  reject();
  return Missing;
}

Type Expander::type(unsigned Index) {
  if (Index < Current->Types.size())
    return Current->Types[Index];
  reject();
  return Word;
}

BasicBlock *Expander::label(StringRef Name) {
  if (BasicBlock *Found = Labels.lookup(Name))
    return Found;
  reject();
  return B.GetInsertBlock();
}

AllocaInst *Expander::slot(const Operand &Op) {
  if (Op.Kind == Operand::Register)
    return Registers[Op.Value];
  if (Op.Kind == Operand::Argument && Op.Value < Arguments.size())
    return Arguments[Op.Value];
  return nullptr;
}

Value *Expander::asInteger(Value *V) {
  return B.CreateBitOrPointerCast(
      V, B.getIntNTy(F.getDataLayout().getTypeSizeInBits(V->getType())));
}

Value *Expander::read(const Operand &Op, Type As) {
  Value *V = nullptr;
  if (AllocaInst *Slot = slot(Op)) {
    V = B.CreateLoad(Slot->getAllocatedType(), Slot);
  } else if (Op.Kind == Operand::Name) {
    V = readName(Op.Text);
  } else if (Op.Kind == Operand::List && As.bits() % Op.Parts.size() == 0) {
    Type Part{Type::Bits, unsigned(As.bits() / Op.Parts.size()), 1};
    V = B.getIntN(As.bits(), 0);
    for (auto [Index, Element] : enumerate(Op.Parts))
      V = B.CreateOr(
          V, B.CreateShl(B.CreateZExt(read(Element, Part), V->getType()),
                         Index * Part.bits()));
  } else {
    V = readImmediate(Op, As);
  }
  if (!V) {
    reject();
    return B.getIntN(As.bits(), 0);
  }
  V = B.CreateIntCast(V, B.getIntNTy(As.bits()), As.isSigned());
  return Op.Negated ? B.CreateNot(V) : V;
}

Value *Expander::readImmediate(const Operand &Op, Type As) {
  Value *Bits = B.getInt64(Op.Value);
  if (Op.Kind == Operand::Integer)
    return As.isFloat() && Op.Value != 0 ? nullptr : Bits;
  if (Op.Kind != Operand::Single && Op.Kind != Operand::Double)
    return nullptr;
  if (!As.isFloat())
    return Bits;
  if (As.LaneBits < 32)
    return nullptr;
  Value *Real = Op.Kind == Operand::Single
                    ? B.CreateBitCast(B.getInt32(Op.Value), B.getFloatTy())
                    : B.CreateBitCast(Bits, B.getDoubleTy());
  return asInteger(
      B.CreateFPCast(Real, As.bits() == 32 ? B.getFloatTy() : B.getDoubleTy()));
}

void Expander::write(const Operand &Op, Value *V, bool Signed) {
  V = asInteger(V);
  unsigned Bits = V->getType()->getIntegerBitWidth();
  if (AllocaInst *Slot = slot(Op)) {
    B.CreateStore(B.CreateIntCast(V, Slot->getAllocatedType(), Signed), Slot);
  } else if (Op.Kind == Operand::List && Bits % Op.Parts.size() == 0) {
    unsigned Part = Bits / Op.Parts.size();
    for (auto [Index, Element] : enumerate(Op.Parts))
      write(Element,
            B.CreateTrunc(B.CreateLShr(V, Index * Part), B.getIntNTy(Part)),
            Signed);
  } else if (Op.Kind != Operand::Discard) {
    reject();
  }
}

void Expander::result(Value *V, Value *Second) {
  const Operand &Op = operand(0);
  bool Signed = !Current->Types.empty() && type().isSigned();
  if (Op.Kind != Operand::Pair || !Second)
    return write(Op, V, Signed && !V->getType()->isIntegerTy(1));
  write(Op.Parts[0], V);
  write(Op.Parts[1], Second);
}

Value *validBytesOfCopy(IRBuilderBase &B, Expander &Copy) {
  if (Copy.operandCount() <= (Copy.has("L2::cache_hint") ? 4 : 3))
    return nullptr;
  const AllocaInst *Slot = Copy.slot(Copy.operand(3));
  return Slot && Slot->getAllocatedType()->isIntegerTy(1)
             ? B.CreateSelect(Copy.readPredicate(3), B.getInt32(0),
                              Copy.readWord(2))
             : Copy.readWord(3);
}

} // namespace gputaint::ptx
