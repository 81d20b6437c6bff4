//===- Shadow.h - The bit-packed register shadow ----------------*- C++ -*-===//
//
// Arithmetic only ORs taints, so the taint of any byte of any value is the OR
// of a few roots: bits that a load, a call, a select or a phi produced at run
// time. The pass keeps that set, and emits code only where a root is made or a
// sink needs the answer.
//
// Roots are bits of i32 words. The roots that one block makes are appended to
// one word until it is full, so a word dies with the last value that any of its
// roots reaches, and a sink tests `word & mask` with a constant mask.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_SHADOW_H
#define GPUTAINT_PASSES_SHADOW_SHADOW_H

#include "llvm/IR/IRBuilder.h"

namespace gputaint {

constexpr unsigned WordBits = 32;

/// The OR of some roots. With none it is clean.
class Taint {
public:
  struct Term {
    unsigned Word;
    uint32_t Mask;
    auto operator<=>(const Term &) const = default;
  };

  Taint() = default;
  Taint(unsigned Word, unsigned Bit) : Terms{{Word, 1U << Bit}} {}

  bool isClean() const { return Terms.empty(); }
  llvm::ArrayRef<Term> terms() const { return Terms; }

  void subtract(const Taint &Other);
  Taint &operator|=(const Taint &Other);
  friend Taint operator|(Taint A, const Taint &B) { return A |= B; }
  bool operator==(const Taint &Other) const { return Terms == Other.Terms; }
  bool operator<(const Taint &Other) const { return Terms < Other.Terms; }

private:
  /// Sorted, one for each word.
  llvm::SmallVector<Term, 2> Terms;
};

/// The taint of each byte of a value.
using Shadow = llvm::SmallVector<Taint, 4>;

Taint anyOf(llvm::ArrayRef<Taint> Bytes);
void taintAll(Shadow &Bytes, const Taint &With);

/// The root words of one function. Blocks are visited dominators first, and
/// code is emitted in program order.
class Roots {
public:
  Roots(llvm::IRBuilderBase &B, bool Pack) : B(B), Pack(Pack) {}

  /// Roots of earlier blocks need not dominate those that follow.
  void startBlock() { Open.reset(); }

  /// Makes roots of the low \p Count bits of the i32 \p Bits. The rest are 0.
  Shadow add(llvm::Value *Bits, unsigned Count);
  /// Likewise, in a word that no other root joins.
  Shadow addAlone(llvm::Value *Bits, unsigned Count);
  Taint addFlag(llvm::Value *Flag);
  /// Makes roots of the first \p Count bits of consecutive words.
  Shadow addWords(llvm::ArrayRef<llvm::Value *> Words, unsigned Count);

  /// An i1 that says whether \p T is tainted.
  llvm::Value *test(const Taint &T);
  /// An i32 in which bit N says so of \p Bits[N]. At most 32.
  llvm::Value *mask(llvm::ArrayRef<Taint> Bits);
  /// As many masks as \p Bits needs.
  llvm::SmallVector<llvm::Value *> masks(llvm::ArrayRef<Taint> Bits);

  /// Replaces taints that span many words by new roots, which bounds both the
  /// registers that they keep alive and the pass's own work.
  void limit(Shadow &Bytes);

private:
  llvm::Value *select(Taint::Term T);

  struct Word {
    llvm::Value *Current;
    unsigned Used;
  };

  llvm::IRBuilderBase &B;
  bool Pack;
  llvm::SmallVector<Word> Words;
  std::optional<unsigned> Open;
};

} // namespace gputaint

#endif
