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
// With labels a root is a byte and not a bit, so a word holds four. The sets of
// roots are the same. The only new work is to OR the bytes of a word together,
// and that waits until a taint must go to one exact place.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_SHADOW_H
#define GPUTAINT_PASSES_SHADOW_SHADOW_H

#include "common/abi/TaintWords.h"

#include "llvm/IR/IRBuilder.h"

namespace gputaint {

constexpr unsigned WordBits = 32;

/// The OR of some roots. With none it is clean.
class Taint {
public:
  struct Term {
    unsigned Word;
    /// It has a bit for each of the word's roots, however wide those are.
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
  Roots(llvm::IRBuilderBase &B, abi::Layout Map, bool Pack)
      : B(B), Map(Map), Pack(Pack) {}

  abi::Layout layout() const { return Map; }
  bool hasLabels() const { return Map.HasLabels; }
  unsigned perWord() const { return abi::bytesPerWord(Map); }

  /// Lets no later root share a word with an earlier one. That is needed where
  /// the earlier ones need not dominate, and pays where most of them are dead.
  void startAfresh() {
    Open.reset();
    Loose = 0;
  }

  /// Takes the first \p Count roots of the i32 \p Bits, whose other bits are 0.
  Shadow add(llvm::Value *Bits, unsigned Count);
  /// Likewise, in a word that no other root joins.
  Shadow addAlone(llvm::Value *Bits, unsigned Count);
  /// Makes one root of the join \p Bits; see DeviceCalls.def.
  Taint addAny(llvm::Value *Bits);
  /// Likewise, in a word that no other root joins.
  Taint addAnyAlone(llvm::Value *Bits);
  /// Takes the first \p Count roots of consecutive words.
  Shadow addWords(llvm::ArrayRef<llvm::Value *> Words, unsigned Count);
  /// Makes roots of the first \p Count of the Taints \p Bytes.
  Shadow addTaints(llvm::Value *Bytes, unsigned Count);

  /// Makes stand-ins for \p Count roots whose code is not emitted yet. They can
  /// be passed through arithmetic, but must be replaced before they are tested.
  Shadow addPending(unsigned Count);
  bool isPending(Taint::Term T) const { return !Words[T.Word].Current; }
  bool hasPending(const Taint &T) const;
  Taint withoutPending(const Taint &T) const;

  /// The join of \p T, which is an i32 that is not 0 if it is tainted.
  llvm::Value *any(const Taint &T);
  /// An i32 whose first root is \p T, and whose other bits are 0.
  llvm::Value *alone(const Taint &T) { return mask(T); }
  /// An i1 that is true only if each of \p All is tainted, or null if that
  /// would take more than a few instructions. It may be false even so. With
  /// labels it is null, since a tainted value can still gain others.
  llvm::Value *testAll(llvm::ArrayRef<Taint> All);
  /// An i1 that says whether \p T is tainted.
  llvm::Value *test(const Taint &T);
  /// An i32 whose root N is \p Bits[N]. There are at most perWord().
  llvm::Value *mask(llvm::ArrayRef<Taint> Bits);
  /// As many masks as \p Bits needs.
  llvm::SmallVector<llvm::Value *> masks(llvm::ArrayRef<Taint> Bits);
  /// Returns \p Bytes as the Taints of a call to the device runtime.
  llvm::Value *taints(llvm::ArrayRef<Taint> Bytes);
  /// An i32 that says how many of \p Bytes are tainted.
  llvm::Value *count(llvm::ArrayRef<Taint> Bytes);

  /// Replaces taints that span many words by new roots, which bounds both the
  /// registers that they keep alive and the pass's own work.
  void limit(Shadow &Bytes);

private:
  /// The bits of a word that hold the roots in \p Mask.
  uint32_t bitsFor(uint32_t Mask) const;
  llvm::Value *select(Taint::Term T);
  /// Returns a word in which each root in \p Where is the join \p Bits.
  llvm::Value *repeat(llvm::Value *Bits, uint32_t Where);
  /// Likewise for \p T, which can be cheaper.
  llvm::Value *repeat(const Taint &T, uint32_t Where);

  struct Word {
    llvm::Value *Current;
    unsigned Used;
    /// Whether it is a join, and so has just one root.
    bool IsAny = false;
  };

  bool keepsLoose();

  llvm::IRBuilderBase &B;
  abi::Layout Map;
  bool Pack;
  llvm::SmallVector<Word> Words;
  /// The word to which packed roots are appended.
  std::optional<unsigned> Open;
  /// How many words have been left unpacked since startAfresh().
  unsigned Loose = 0;
};

} // namespace gputaint

#endif
