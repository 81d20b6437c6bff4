//===- Expander.h - Inline PTX as a function --------------------*- C++ -*-===//
//
// The pass and the emulator both turn parsed PTX into IR. The Expander does the
// part that they share, which is registers, operands, labels and guards. A
// subclass says what each instruction becomes.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PTX_EXPANDER_H
#define GPUTAINT_PTX_EXPANDER_H

#include "ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace gputaint::ptx {

/// The number of NVIDIA's shared address space.
constexpr unsigned SharedSpace = 3;

/// Returns the types of the outputs of assembly whose call has the type
/// \p Result.
llvm::SmallVector<llvm::Type *> outputTypes(llvm::Type *Result);

/// Fills an empty function, which has the type of the assembly's call, with IR
/// for the statements. Registers become integers, and labels and guards become
/// blocks. A subclass emits each instruction, in emitStatement().
///
/// Its helpers do not return errors. On anything unexpected they call reject()
/// and return a placeholder. run() then fails, and the function must be thrown
/// away.
class Expander {
public:
  Expander(llvm::IRBuilderBase &B, llvm::Function &F,
           const llvm::InlineAsm &Asm, const Program &Source);
  virtual ~Expander() = default;
  llvm::Error run();

  const Statement &statement() const { return *Current; }
  bool has(llvm::StringRef Modifier) const { return Current->has(Modifier); }
  size_t operandCount() const { return Current->Operands.size(); }
  const Operand &operand(unsigned Index);
  /// Returns the statement's type suffix number \p Index.
  Type type(unsigned Index = 0);
  void reject() { Rejected = true; }

  /// Emits a read of the operand's bits, as an integer as wide as \p As.
  llvm::Value *read(const Operand &Op, Type As);
  llvm::Value *read(unsigned Index, Type As) {
    return read(operand(Index), As);
  }
  llvm::Value *read(unsigned Index) { return read(Index, type()); }
  llvm::Value *readWord(unsigned Index) { return read(Index, Word); }
  llvm::Value *readPredicate(unsigned Index) { return read(Index, Predicate); }

  /// Emits a write of the bits of \p V to \p Op, extended or cut to the
  /// register's width.
  void write(const Operand &Op, llvm::Value *V, bool Signed = false);
  /// Writes \p V to operand 0. If that has the form `a|p`, \p Second goes to p.
  void result(llvm::Value *V, llvm::Value *Second = nullptr);

  /// Emits a `bra`.
  void branch();
  /// Returns the variable that holds \p Op, or null if \p Op is neither a
  /// register nor an operand of the assembly.
  llvm::AllocaInst *slot(const Operand &Op);

  unsigned vectorLength() const;
  /// Returns one integer type for all the data of a memory access, even if that
  /// is a vector.
  Type accessType();
  llvm::Value *address(unsigned Index, unsigned Space);
  bool inShared() const {
    return has("shared") || has("shared::cta") || has("shared::cluster");
  }

  static llvm::Constant *constant(llvm::Value *Like, uint64_t Bits) {
    return llvm::ConstantInt::get(Like->getType(), Bits, false, true);
  }

  static constexpr Type Word{Type::Bits, 32, 1};
  static constexpr Type DoubleWord{Type::Bits, 64, 1};
  static constexpr Type Predicate{Type::Predicate, 1, 1};

private:
  virtual void emitStatement() = 0;
  /// Emits a read of the special register \p Name. Returns null if there is no
  /// such register.
  virtual llvm::Value *readName(llvm::StringRef Name) = 0;

  void bindArguments(const llvm::InlineAsm &Asm);
  void expandStatement();
  void emitReturn();
  llvm::BasicBlock *label(llvm::StringRef Name);
  llvm::Value *readImmediate(const Operand &Op, Type As);
  llvm::Value *asInteger(llvm::Value *V);

  llvm::IRBuilderBase &B;
  llvm::Function &F;
  const Program &Source;
  const Statement *Current = nullptr;
  llvm::SmallVector<llvm::AllocaInst *> Arguments, Registers;
  llvm::StringMap<llvm::BasicBlock *> Labels;
  const Operand Missing;
  bool Rejected = false;
};

/// Emits the number of bytes that the `cp.async` in \p Copy reads from its
/// source. Returns null if it always reads all that it writes.
llvm::Value *validBytesOfCopy(llvm::IRBuilderBase &B, Expander &Copy);

} // namespace gputaint::ptx

#endif
