//===- Translator.cpp - Turns inline PTX into portable IR -----------------===//

#include "emulator/ptx/Translator.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

bool listed(StringRef List, StringRef Word) {
  return is_contained(split(List, ' '), Word);
}

const Opcode *findOpcode(const ptx::Statement &S) {
  bool HasFloat = any_of(S.Types, [](ptx::Type T) { return T.isFloat(); });
  for (ArrayRef<Opcode> Table :
       {HasFloat ? floatOpcodes() : ArrayRef<Opcode>(), integerOpcodes(),
        memoryOpcodes(), controlOpcodes(), asynchronousOpcodes(),
        imageOpcodes(), matrixOpcodes()})
    for (const Opcode &Row : Table)
      if (listed(Row.Names, S.Opcode))
        return &Row;
  return nullptr;
}

} // namespace

void Translator::emitStatement() {
  const Opcode *Row = findOpcode(statement());
  if (!Row || !all_of(statement().Modifiers, [&](StringRef Modifier) {
        // Cache hints change nothing that a program can see.
        return Row->Modifiers == "*" || listed(Row->Modifiers, Modifier) ||
               Modifier.starts_with("L1::") || Modifier.starts_with("L2::");
      }))
    return reject();
  Row->Emit(*this);
}

Value *Translator::readName(StringRef Name) {
  return readSpecialRegister(*this, Name);
}

Value *Translator::collective(WarpOp Op, Value *Mask, Value *Input,
                              Value *Selector, Value *Bounds) {
  Value *Zero = getInt32(0);
  return callBuiltin("collective", getInt64Ty(),
                     {getInt32(uint32_t(Op)), CreateZExt(Mask, getInt64Ty()),
                      CreateZExtOrTrunc(Input, getInt64Ty()),
                      Selector ? Selector : Zero, Bounds ? Bounds : Zero});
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
