//===- Translator.h - Turns inline PTX into portable IR ---------*- C++ -*-===//
//
// To add an instruction, add a row to one of the opcode tables. A statement
// with an opcode, modifier or operand that no row covers fails the kernel's
// launch by name.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_PTX_TRANSLATOR_H
#define GPUTAINT_EMULATOR_PTX_TRANSLATOR_H

#include "emulator/jit/Emitter.h"
#include "passes/ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InlineAsm.h"

namespace gputaint::emu {

/// Returns a new function of \p M that has the type and the effect of \p Asm.
llvm::Expected<llvm::Function *> translatePtx(llvm::Module &M,
                                              const llvm::InlineAsm &Asm);

/// Emits one statement at a time. Registers hold integers. After a call to
/// reject(), values are placeholders and the translation is thrown away.
class Translator : public Emitter {
public:
  Translator(llvm::Function &F, const llvm::InlineAsm &Asm,
             const ptx::Program &Program);
  llvm::Error run();

  const ptx::Statement &statement() const { return *Current; }
  bool has(llvm::StringRef Modifier) const { return Current->has(Modifier); }
  size_t operandCount() const { return Current->Operands.size(); }
  const ptx::Operand &operand(unsigned Index);
  /// The statement's type suffixes, in order.
  ptx::Type type(unsigned Index = 0);
  void reject() { Rejected = true; }

  /// The operand's bits, as an integer as wide as \p As.
  llvm::Value *read(const ptx::Operand &Op, ptx::Type As);
  llvm::Value *read(unsigned Index, ptx::Type As) {
    return read(operand(Index), As);
  }
  llvm::Value *read(unsigned Index) { return read(Index, type()); }
  llvm::Value *readWord(unsigned Index) { return read(Index, Word); }
  llvm::Value *readPredicate(unsigned Index) { return read(Index, Predicate); }

  /// Stores the bits of \p V, extended or cut to the register's width.
  void write(const ptx::Operand &Op, llvm::Value *V, bool Signed = false);
  /// Writes operand 0, and \p Second to its part after `|` if it has one.
  void result(llvm::Value *V, llvm::Value *Second = nullptr);

  llvm::BasicBlock *label(llvm::StringRef Name);
  llvm::Constant *constant(llvm::Value *Like, uint64_t Bits) {
    return llvm::ConstantInt::get(Like->getType(), Bits, false, true);
  }

  static constexpr ptx::Type Word{ptx::Type::Bits, 32, 1};
  static constexpr ptx::Type DoubleWord{ptx::Type::Bits, 64, 1};
  static constexpr ptx::Type Predicate{ptx::Type::Predicate, 1, 1};

private:
  void bindArguments(const llvm::InlineAsm &Asm);
  void translateStatement();
  void emitReturn();
  llvm::AllocaInst *slot(const ptx::Operand &Op);
  llvm::Value *readImmediate(const ptx::Operand &Op, ptx::Type As);
  llvm::Value *asInteger(llvm::Value *V);

  llvm::Function &F;
  const ptx::Program &Program;
  const ptx::Statement *Current = nullptr;
  llvm::SmallVector<llvm::AllocaInst *> Arguments, Registers;
  llvm::StringMap<llvm::BasicBlock *> Labels;
  bool Rejected = false;
};

struct Opcode {
  /// Both are lists separated by spaces.
  llvm::StringRef Names, Modifiers;
  void (*Emit)(Translator &);
};

/// Used if the statement has a floating-point type and the opcode is listed.
llvm::ArrayRef<Opcode> floatOpcodes();
llvm::ArrayRef<Opcode> integerOpcodes();
llvm::ArrayRef<Opcode> memoryOpcodes();
llvm::ArrayRef<Opcode> controlOpcodes();

/// Returns null for a name that is not a supported special register.
llvm::Value *readSpecialRegister(Emitter &E, llvm::StringRef Name);

/// Writes the outcome \p Holds of a `setp` or `set`, one value for each lane.
void writeComparison(Translator &T, llvm::ArrayRef<llvm::Value *> Holds);

} // namespace gputaint::emu

#endif
