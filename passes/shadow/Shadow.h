//===- Shadow.h - The bit-packed register shadow ----------------*- C++ -*-===//
//
// Arithmetic only ORs taints, so the taint of any byte of any value is the OR
// of a few roots: bits that a load, a call, a select or a phi produced at run
// time. The pass keeps that set, and emits code only where a root is made or a
// sink needs the answer.
//
// Roots are bits of i32 words, and a sink tests `word & mask` with a constant
// mask. A few roots at a time keep the words that they came in, which costs no
// code. Where more are alive at once they are packed into shared words, which
// costs an instruction or two each and saves registers.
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

  explicit Taint(Term Bits) : Terms{Bits} {}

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

  /// Lets no later root share a word with an earlier one. That is needed where
  /// the earlier ones need not dominate, and pays where most of them are dead.
  void startAfresh() {
    Open.reset();
    Loose = 0;
  }

  /// Makes roots of the low \p Count bits of the i32 \p Bits. The rest are 0.
  Shadow add(llvm::Value *Bits, unsigned Count);
  /// Likewise, in a word that no other root joins.
  Shadow addAlone(llvm::Value *Bits, unsigned Count);
  Taint addFlag(llvm::Value *Flag);
  /// Makes one root that is set if any bit of the i32 \p Bits is.
  Taint addAny(llvm::Value *Bits);
  /// Likewise, in a word that no other root joins.
  Taint addAnyAlone(llvm::Value *Bits);
  /// Makes roots of the first \p Count bits of consecutive words.
  Shadow addWords(llvm::ArrayRef<llvm::Value *> Words, unsigned Count);

  /// Makes stand-ins for \p Count roots whose code is not emitted yet. They can
  /// be passed through arithmetic, but must be replaced before they are tested.
  Shadow addPending(unsigned Count);
  bool isPending(Taint::Term T) const { return !Words[T.Word].Current; }
  bool hasPending(const Taint &T) const;
  Taint withoutPending(const Taint &T) const;

  /// An i32 that is not 0 if \p T is tainted.
  llvm::Value *any(const Taint &T);
  /// An i1 that is true only if each of \p All is tainted, or null if that
  /// would take more than a few instructions. It may be false even so.
  llvm::Value *testAll(llvm::ArrayRef<Taint> All);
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
    /// Whether it has just one root, bit 0, which is set if any bit is.
    bool IsAny = false;
  };

  bool keepsLoose();

  llvm::IRBuilderBase &B;
  bool Pack;
  llvm::SmallVector<Word> Words;
  /// The word to which packed roots are appended.
  std::optional<unsigned> Open;
  /// How many words have been left unpacked since startAfresh().
  unsigned Loose = 0;
};

} // namespace gputaint

#endif
