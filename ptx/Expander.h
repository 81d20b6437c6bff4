//===- Expander.h - Inline PTX as a function --------------------*- C++ -*-===//

#ifndef GPUTAINT_PTX_EXPANDER_H
#define GPUTAINT_PTX_EXPANDER_H

#include "ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace gputaint::ptx {

constexpr unsigned SharedSpace = 3;

/// The operands that assembly with the result \p Result writes.
llvm::SmallVector<llvm::Type *> outputTypes(llvm::Type *Result);

/// Gives a function of the assembly's type a body, with the registers as
/// integers and the labels and guards as blocks. A subclass emits each
/// instruction. After a call to reject(), values are placeholders and the
/// function is to be thrown away.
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
  /// The statement's type suffixes, in order.
  Type type(unsigned Index = 0);
  void reject() { Rejected = true; }

  /// The operand's bits, as an integer as wide as \p As.
  llvm::Value *read(const Operand &Op, Type As);
  llvm::Value *read(unsigned Index, Type As) {
    return read(operand(Index), As);
  }
  llvm::Value *read(unsigned Index) { return read(Index, type()); }
  llvm::Value *readWord(unsigned Index) { return read(Index, Word); }
  llvm::Value *readPredicate(unsigned Index) { return read(Index, Predicate); }

  /// Stores the bits of \p V, extended or cut to the register's width.
  void write(const Operand &Op, llvm::Value *V, bool Signed = false);
  /// Writes operand 0, and \p Second to its part after `|` if it has one.
  void result(llvm::Value *V, llvm::Value *Second = nullptr);

  /// Emits a `bra`.
  void branch();
  /// Null unless \p Op is a register or an operand of the assembly.
  llvm::AllocaInst *slot(const Operand &Op);

  unsigned vectorLength() const;
  /// The whole of a memory access, vector or not, as one integer.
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
  /// Null unless \p Name is a known special register.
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

/// How many bytes a `cp.async` takes from its source, or null if all.
llvm::Value *validBytesOfCopy(llvm::IRBuilderBase &B, Expander &Copy);

} // namespace gputaint::ptx

#endif
