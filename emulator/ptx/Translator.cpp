//===- Translator.cpp - Turns inline PTX into portable IR -----------------===//

#include "emulator/ptx/Translator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint::emu {

namespace {

bool listed(StringRef List, StringRef Word) {
  return is_contained(split(List, ' '), Word);
}

const Opcode *findOpcode(const ptx::Statement &S) {
  bool HasFloat = any_of(S.Types, [](ptx::Type T) { return T.isFloat(); });
  for (ArrayRef<Opcode> Table :
       {HasFloat ? floatOpcodes() : ArrayRef<Opcode>(), integerOpcodes(),
        memoryOpcodes(), controlOpcodes()})
    for (const Opcode &Row : Table)
      if (listed(Row.Names, S.Opcode))
        return &Row;
  return nullptr;
}

SmallVector<Type *> resultTypes(const Function &F) {
  Type *Result = F.getReturnType();
  if (Result->isStructTy())
    return SmallVector<Type *>(Result->subtypes());
  return Result->isVoidTy() ? SmallVector<Type *>() : SmallVector{Result};
}

} // namespace

Translator::Translator(Function &F, const InlineAsm &Asm,
                       const ptx::Program &Program)
    : Emitter(BasicBlock::Create(F.getContext(), "", &F)), F(F),
      Program(Program) {
  bindArguments(Asm);
  for (unsigned Bits : Program.RegisterBits)
    Registers.push_back(CreateAlloca(getIntNTy(Bits)));
  for (const ptx::Statement &S : Program.Statements)
    if (!S.Label.empty() &&
        !Labels.try_emplace(S.Label, BasicBlock::Create(Context, "", &F))
             .second)
      reject();
}

void Translator::bindArguments(const InlineAsm &Asm) {
  for (Type *Output : resultTypes(F))
    Arguments.push_back(
        CreateAlloca(getIntNTy(F.getDataLayout().getTypeSizeInBits(Output))));
  Argument *Next = F.arg_begin();
  for (const InlineAsm::ConstraintInfo &Info : Asm.ParseConstraints()) {
    if (Info.isIndirect)
      return reject();
    if (Info.Type != InlineAsm::isInput)
      continue;
    Value *Input = asInteger(Next++);
    Arguments.push_back(CreateAlloca(Input->getType()));
    CreateStore(Input, Arguments.back());
    if (unsigned Tied = 0; to_integer(Info.Codes.front(), Tied))
      CreateStore(CreateZExtOrTrunc(Input, Arguments[Tied]->getAllocatedType()),
                  Arguments[Tied]);
  }
}

Error Translator::run() {
  for (const ptx::Statement &S : Program.Statements) {
    Current = &S;
    translateStatement();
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

void Translator::translateStatement() {
  if (!Current->Label.empty()) {
    CreateBr(label(Current->Label));
    return SetInsertPoint(label(Current->Label));
  }
  const Opcode *Row = findOpcode(*Current);
  if (!Row || !all_of(Current->Modifiers, [&](StringRef Modifier) {
        // Cache hints change nothing that a program can see.
        return listed(Row->Modifiers, Modifier) ||
               Modifier.starts_with("L1::") || Modifier.starts_with("L2::");
      }))
    return reject();
  const std::optional<Operand> &Guard = Current->Guard;
  if (!Guard)
    return Row->Emit(*this);
  BasicBlock *Taken = BasicBlock::Create(Context, "", &F);
  BasicBlock *After = BasicBlock::Create(Context, "", &F);
  CreateCondBr(read(*Guard, Predicate), Taken, After);
  SetInsertPoint(Taken);
  Row->Emit(*this);
  CreateBr(After);
  SetInsertPoint(After);
}

void Translator::emitReturn() {
  SmallVector<Value *> Results;
  for (auto [Ty, Slot] : zip_first(resultTypes(F), Arguments))
    Results.push_back(
        CreateBitOrPointerCast(CreateLoad(Slot->getAllocatedType(), Slot), Ty));
  if (Results.empty())
    CreateRetVoid();
  else if (F.getReturnType()->isStructTy())
    CreateAggregateRet(Results.data(), Results.size());
  else
    CreateRet(Results.front());
}

const Operand &Translator::operand(unsigned Index) {
  static const Operand Missing;
  if (Index < operandCount())
    return Current->Operands[Index];
  reject();
  return Missing;
}

ptx::Type Translator::type(unsigned Index) {
  if (Index < Current->Types.size())
    return Current->Types[Index];
  reject();
  return Word;
}

BasicBlock *Translator::label(StringRef Name) {
  if (BasicBlock *Found = Labels.lookup(Name))
    return Found;
  reject();
  return GetInsertBlock();
}

AllocaInst *Translator::slot(const Operand &Op) {
  if (Op.Kind == Operand::Register)
    return Registers[Op.Value];
  if (Op.Kind == Operand::Argument && Op.Value < Arguments.size())
    return Arguments[Op.Value];
  return nullptr;
}

Value *Translator::asInteger(Value *V) {
  return CreateBitOrPointerCast(
      V, getIntNTy(F.getDataLayout().getTypeSizeInBits(V->getType())));
}

Value *Translator::read(const Operand &Op, ptx::Type As) {
  Value *V = nullptr;
  if (AllocaInst *Slot = slot(Op)) {
    V = CreateLoad(Slot->getAllocatedType(), Slot);
  } else if (Op.Kind == Operand::Name) {
    V = readSpecialRegister(*this, Op.Text);
  } else if (Op.Kind == Operand::List && As.bits() % Op.Parts.size() == 0) {
    ptx::Type Part{ptx::Type::Bits, unsigned(As.bits() / Op.Parts.size()), 1};
    V = getIntN(As.bits(), 0);
    for (auto [Index, Element] : enumerate(Op.Parts))
      V = CreateOr(V, CreateShl(CreateZExt(read(Element, Part), V->getType()),
                                Index * Part.bits()));
  } else {
    V = readImmediate(Op, As);
  }
  if (!V) {
    reject();
    return getIntN(As.bits(), 0);
  }
  V = CreateIntCast(V, getIntNTy(As.bits()), As.isSigned());
  return Op.Negated ? CreateNot(V) : V;
}

Value *Translator::readImmediate(const Operand &Op, ptx::Type As) {
  Value *Bits = getInt64(Op.Value);
  if (Op.Kind == Operand::Integer)
    return As.isFloat() && Op.Value != 0 ? nullptr : Bits;
  if (Op.Kind != Operand::Single && Op.Kind != Operand::Double)
    return nullptr;
  if (!As.isFloat())
    return Bits;
  if (As.LaneBits < 32)
    return nullptr;
  Value *Real = Op.Kind == Operand::Single
                    ? CreateBitCast(getInt32(Op.Value), getFloatTy())
                    : CreateBitCast(Bits, getDoubleTy());
  return asInteger(
      CreateFPCast(Real, As.bits() == 32 ? getFloatTy() : getDoubleTy()));
}

void Translator::write(const Operand &Op, Value *V, bool Signed) {
  V = asInteger(V);
  unsigned Bits = V->getType()->getIntegerBitWidth();
  if (AllocaInst *Slot = slot(Op)) {
    CreateStore(CreateIntCast(V, Slot->getAllocatedType(), Signed), Slot);
  } else if (Op.Kind == Operand::List && Bits % Op.Parts.size() == 0) {
    unsigned Part = Bits / Op.Parts.size();
    for (auto [Index, Element] : enumerate(Op.Parts))
      write(Element, CreateTrunc(CreateLShr(V, Index * Part), getIntNTy(Part)),
            Signed);
  } else if (Op.Kind != Operand::Discard) {
    reject();
  }
}

void Translator::result(Value *V, Value *Second) {
  const Operand &Op = operand(0);
  bool Signed = !Current->Types.empty() && type().isSigned();
  if (Op.Kind != Operand::Pair || !Second)
    return write(Op, V, Signed && !V->getType()->isIntegerTy(1));
  write(Op.Parts[0], V);
  write(Op.Parts[1], Second);
}

void writeComparison(Translator &T, ArrayRef<Value *> Holds) {
  auto Combine = [&](Value *V) -> Value * {
    if (T.has("and"))
      return T.CreateAnd(V, T.readPredicate(3));
    if (T.has("or"))
      return T.CreateOr(V, T.readPredicate(3));
    return T.has("xor") ? T.CreateXor(V, T.readPredicate(3)) : V;
  };
  if (T.statement().Opcode == "setp")
    return T.result(
        Combine(Holds[0]),
        Combine(Holds.size() > 1 ? Holds[1] : T.CreateNot(Holds[0])));

  ptx::Type To = T.type();
  unsigned LaneBits = To.bits() / Holds.size();
  uint64_t True = maskTrailingOnes<uint64_t>(std::min(LaneBits, 64U));
  if (To.Kind == ptx::Type::BFloat)
    True = 0x3f80;
  else if (To.isFloat())
    True = To.LaneBits == 16 ? 0x3c00 : 0x3f800000;
  Value *Zero = T.getIntN(To.bits(), 0), *Result = Zero;
  for (auto [Lane, V] : enumerate(Holds))
    Result = T.CreateOr(
        Result,
        T.CreateSelect(Combine(V), T.constant(Zero, True << (Lane * LaneBits)),
                       Zero));
  T.result(Result);
}

Expected<Function *> translatePtx(Module &M, const InlineAsm &Asm) {
  Expected<ptx::Program> Program = ptx::parse(Asm.getAsmString());
  if (!Program)
    return Program.takeError();
  Function *F = Function::Create(Asm.getFunctionType(),
                                 Function::InternalLinkage, "ptx", M);
  if (Error Failure = Translator(*F, Asm, *Program).run()) {
    F->eraseFromParent();
    return Failure;
  }
  return F;
}

} // namespace gputaint::emu
