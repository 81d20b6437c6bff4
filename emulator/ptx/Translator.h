//===- Translator.h - Turns inline PTX into portable IR ---------*- C++ -*-===//
//
// The parser and the handling of operands are in the top-level ptx/ folder,
// which the passes use too. This folder adds what each instruction computes. A
// Translator goes through the statements of one piece of assembly, looks each
// opcode up in the tables below, and calls that row's function to emit IR.
// NVVM's intrinsics take the same way; see Intrinsics.h.
//
// To add an instruction, add a row to one of the tables. If a statement has an
// opcode, a modifier or an operand that no row covers, the launch of its kernel
// fails with a message that names it.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_PTX_TRANSLATOR_H
#define GPUTAINT_EMULATOR_PTX_TRANSLATOR_H

#include "emulator/ir/Emitter.h"
#include "ptx/Expander.h"

namespace gputaint::emu {

/// Returns a new function of \p M that has the type and the effect of \p Asm.
llvm::Expected<llvm::Function *> translatePtx(llvm::Module &M,
                                              const llvm::InlineAsm &Asm);

class Translator final : public Emitter, public ptx::Expander {
public:
  Translator(llvm::Function &F, const llvm::InlineAsm &Asm,
             const ptx::Program &Program)
      : Emitter(F.getContext()), Expander(*this, F, Asm, Program) {}

  /// Emits a warp collective among the lanes in \p Mask, and returns this
  /// lane's result; see Processor::collective().
  llvm::Value *collective(WarpOp Op, llvm::Value *Mask, llvm::Value *Input,
                          llvm::Value *Selector = nullptr,
                          llvm::Value *Bounds = nullptr);

private:
  void emitStatement() override;
  llvm::Value *readName(llvm::StringRef Name) override;
};

/// One row of a table of instructions.
struct Opcode {
  /// The opcodes that the row handles, and the modifiers that it allows. Both
  /// lists are separated by spaces.
  llvm::StringRef Names, Modifiers;
  void (*Emit)(Translator &);
};

/// This table is searched first, but only for a statement that has a
/// floating-point type. The others are searched for any statement.
llvm::ArrayRef<Opcode> floatOpcodes();
llvm::ArrayRef<Opcode> integerOpcodes();
llvm::ArrayRef<Opcode> memoryOpcodes();
llvm::ArrayRef<Opcode> controlOpcodes();
llvm::ArrayRef<Opcode> asynchronousOpcodes();
llvm::ArrayRef<Opcode> imageOpcodes();
/// These rows check their own modifiers, and have `*` in place of a list.
llvm::ArrayRef<Opcode> matrixOpcodes();

/// Emits a read of the special register \p Name, such as `%tid.x`. Returns null
/// if that register is not supported.
llvm::Value *readSpecialRegister(Emitter &E, llvm::StringRef Name);

/// Writes the result of a `setp` or `set`. \p Holds has the outcome of the
/// comparison for each element of a packed type, or just one.
void writeComparison(Translator &T, llvm::ArrayRef<llvm::Value *> Holds);

} // namespace gputaint::emu

#endif
