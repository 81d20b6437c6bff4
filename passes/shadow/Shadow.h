//===- Shadow.h - The bit-packed register shadow ----------------*- C++ -*-===//
//
// Arithmetic only ORs taints, so the taint of any byte of any value is the OR
// of a few roots: bits that a load, a call, a select or a phi produced at run
// time. The pass keeps that set at compile time, and emits code only where a
// root is made or a sink needs the answer:
//
//   program          taint, as the pass keeps it    code that is emitted
//   --------------   ---------------------------    -----------------------
//   a = load p       {r0}                           r0 = taint of *p
//   b = load q       {r1}                           r1 = taint of *q
//   c = a + b        {r0, r1}                       none
//   d = c + a        {r0, r1}                       none
//   store d, out                                    taint of *out = r0 | r1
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
// Some of the methods below take or return a joined taint, which
// DeviceCalls.def calls a join. That is an i32 that is not 0 if there is any
// taint. With labels, the OR of its four bytes is the set of labels.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_SHADOW_H
#define GPUTAINT_PASSES_SHADOW_SHADOW_H

#include "common/abi/TaintWords.h"

#include "llvm/IR/IRBuilder.h"

namespace gputaint {

constexpr unsigned WordBits = 32;

/// The taint of one byte, as the OR of a set of roots. An empty set means that
/// the byte is known at compile time to be clean.
class Taint {
public:
  /// The roots of the set that lie in one word. Word indexes the words of
  /// Roots.
  struct Term {
    unsigned Word;
    /// Bit N stands for the word's root N, whether roots are bits or bytes.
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
  /// The terms are sorted by their word, and no two have the same.
  llvm::SmallVector<Term, 2> Terms;
};

/// The taint of each byte of a value.
using Shadow = llvm::SmallVector<Taint, 4>;

/// Returns the OR of the taints of \p Bytes.
Taint anyOf(llvm::ArrayRef<Taint> Bytes);
/// Adds \p With to the taint of each of \p Bytes.
void taintAll(Shadow &Bytes, const Taint &With);

/// Keeps the words that hold the roots of one function, and emits the code that
/// makes and reads them. The caller must visit each block after those that
/// dominate it, and its instructions in order, so that every word is defined
/// where it is used.
class Roots {
public:
  Roots(llvm::IRBuilderBase &B, abi::Layout Map, bool Pack)
      : B(B), Map(Map), Pack(Pack) {}

  abi::Layout layout() const { return Map; }
  bool hasLabels() const { return Map.HasLabels; }
  unsigned perWord() const { return abi::bytesPerWord(Map); }

  /// Keeps later roots from sharing a word with earlier ones. That is needed at
  /// the start of a block, which the earlier word need not dominate. It also
  /// pays where most earlier roots are dead, such as after a store.
  void stopSharingWords() {
    Open.reset();
    Loose = 0;
  }

  /// Makes \p Count roots of the low bits, or bytes, of the i32 \p Bits, whose
  /// other bits must be 0. They may be packed into a word with earlier roots.
  Shadow add(llvm::Value *Bits, unsigned Count);
  /// Does the same as add(), but never packs the roots with others.
  Shadow addAlone(llvm::Value *Bits, unsigned Count);
  /// Makes one root of the joined taint \p Bits.
  Taint addAny(llvm::Value *Bits);
  /// Does the same as addAny(), but never packs the root with others.
  Taint addAnyAlone(llvm::Value *Bits);
  /// Makes \p Count roots of \p Words, each of which but the last is full.
  Shadow addWords(llvm::ArrayRef<llvm::Value *> Words, unsigned Count);
  /// Makes a root for each of the first \p Count bytes of \p Bytes, which a
  /// call to the device runtime has returned as Taints.
  Shadow addTaints(llvm::Value *Bytes, unsigned Count);

  /// Makes \p Count pending roots, which stand in for taint whose load has not
  /// been emitted yet; see LoadBatch.h. They can pass through arithmetic, but
  /// must be replaced before any code reads them.
  Shadow addPending(unsigned Count);
  bool isPending(Taint::Term T) const { return !Words[T.Word].Current; }
  bool hasPending(const Taint &T) const;
  Taint withoutPending(const Taint &T) const;

  /// Emits \p T as a joined taint: an i32 that is not 0 if \p T is tainted.
  llvm::Value *any(const Taint &T);
  /// Emits an i32 whose first root is \p T, and whose other bits are 0.
  llvm::Value *alone(const Taint &T) { return mask(T); }
  /// Emits an i1 that is true only if every one of \p All is tainted. It may
  /// also be false in that case, so it serves only to skip work. Returns null
  /// if the test would take more than a few instructions, and always with
  /// labels, where a tainted value can still gain other labels.
  llvm::Value *testAll(llvm::ArrayRef<Taint> All);
  /// Emits an i1 that says whether \p T is tainted.
  llvm::Value *test(const Taint &T);
  /// Emits an i32 whose root N is \p Bits[N]. \p Bits has at most perWord()
  /// elements.
  llvm::Value *mask(llvm::ArrayRef<Taint> Bits);
  /// Emits as many words, each as mask() does, as \p Bits needs.
  llvm::SmallVector<llvm::Value *> masks(llvm::ArrayRef<Taint> Bits);
  /// Emits \p Bytes as the Taints that a call to the device runtime takes.
  llvm::Value *taints(llvm::ArrayRef<Taint> Bytes);
  /// Emits an i32 that says how many of \p Bytes are tainted.
  llvm::Value *count(llvm::ArrayRef<Taint> Bytes);

  /// Replaces each taint in \p Bytes that spans many words by one new root.
  /// That bounds both the registers that a value keeps alive and the pass's own
  /// work.
  void limit(Shadow &Bytes);

private:
  /// Returns the bits of a word that hold the roots in \p Mask.
  uint32_t bitsFor(uint32_t Mask) const;
  /// Emits the word of \p T with all its other roots cleared.
  llvm::Value *select(Taint::Term T);
  /// Emits a word in which each root in the mask \p Where is the joined taint
  /// \p Bits, and the others are clean.
  llvm::Value *repeat(llvm::Value *Bits, uint32_t Where);
  /// Does the same for \p T, whose roots may allow cheaper code.
  llvm::Value *repeat(const Taint &T, uint32_t Where);

  struct Word {
    /// The word's latest value, or null if its roots are pending.
    llvm::Value *Current;
    unsigned Used;
    /// Whether the word is a joined taint. All its bits then count as one root.
    bool IsAny = false;
  };

  bool takeLooseWord();

  llvm::IRBuilderBase &B;
  abi::Layout Map;
  bool Pack;
  llvm::SmallVector<Word> Words;
  /// The word to which packed roots are being appended, if there is one.
  std::optional<unsigned> Open;
  /// How many words have been left unpacked since stopSharingWords().
  unsigned Loose = 0;
};

} // namespace gputaint

#endif
