//===- Translator.h - Turns inline PTX into portable IR ---------*- C++ -*-===//
//
// To add an instruction, add a row to one of the opcode tables. A statement
// with an opcode, modifier or operand that no row covers fails the kernel's
// launch by name.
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

  /// A warp collective; see Processor::collective().
  llvm::Value *collective(WarpOp Op, llvm::Value *Mask, llvm::Value *Input,
                          llvm::Value *Selector = nullptr,
                          llvm::Value *Bounds = nullptr);

private:
  void emitStatement() override;
  llvm::Value *readName(llvm::StringRef Name) override;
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
llvm::ArrayRef<Opcode> asynchronousOpcodes();
llvm::ArrayRef<Opcode> imageOpcodes();
/// These check their own modifiers, and have `*` for a list.
llvm::ArrayRef<Opcode> matrixOpcodes();

/// Returns null for a name that is not a supported special register.
llvm::Value *readSpecialRegister(Emitter &E, llvm::StringRef Name);

/// Writes the outcome \p Holds of a `setp` or `set`, one value for each lane.
void writeComparison(Translator &T, llvm::ArrayRef<llvm::Value *> Holds);

} // namespace gputaint::emu

#endif
