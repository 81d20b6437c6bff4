//===- Shadow.cpp - The bit-packed register shadow ------------------------===//

#include "passes/shadow/Shadow.h"

#include "passes/support/DeviceCalls.h"

#include <map>
#include <set>

using namespace llvm;

namespace gputaint {

Taint &Taint::operator|=(const Taint &Other) {
  for (Term New : Other.Terms) {
    auto *At =
        partition_point(Terms, [&](Term T) { return T.Word < New.Word; });
    if (At != Terms.end() && At->Word == New.Word)
      At->Mask |= New.Mask;
    else
      Terms.insert(At, New);
  }
  return *this;
}

void Taint::subtract(const Taint &Other) {
  for (Term &Each : Terms)
    for (Term Gone : Other.Terms)
      Each.Mask &= Each.Word == Gone.Word ? ~Gone.Mask : ~0U;
  erase_if(Terms, [](Term T) { return T.Mask == 0; });
}

Taint anyOf(ArrayRef<Taint> Bytes) {
  Taint All;
  for (const Taint &Byte : Bytes)
    All |= Byte;
  return All;
}

void taintAll(Shadow &Bytes, const Taint &With) {
  for (Taint &Byte : Bytes)
    Byte |= With;
}

namespace {

Shadow bitsOf(unsigned Word, unsigned First, unsigned Count) {
  Shadow Result;
  for (unsigned I = 0; I < Count; ++I)
    Result.emplace_back(Word, First + I);
  return Result;
}

} // namespace

/// Returns whether one more word may stay unpacked, and counts it.
bool Roots::takeLooseWord() {
  constexpr unsigned MaxLoose = 4;
  return !Pack || Loose++ < MaxLoose;
}

Shadow Roots::add(Value *Bits, unsigned Count) {
  if (isKnownClean(Bits) || takeLooseWord())
    return addAlone(Bits, Count);
  if (!Open || Words[*Open].Used + Count > perWord()) {
    Open = Words.size();
    return addAlone(Bits, Count);
  }
  Word &Shared = Words[*Open];
  Shared.Current = B.CreateOr(
      Shared.Current,
      B.CreateShl(Bits, uint64_t(Shared.Used) * Map.bitsPerByte()), "roots");
  return bitsOf(*Open, std::exchange(Shared.Used, Shared.Used + Count), Count);
}

Shadow Roots::addAlone(Value *Bits, unsigned Count) {
  assert(Count <= perWord() && "the roots must fit in a word");
  if (isKnownClean(Bits))
    return Shadow(Count);
  Words.push_back({Bits, Count});
  return bitsOf(Words.size() - 1, 0, Count);
}

Taint Roots::addAny(Value *Bits) {
  // With labels the root is never packed. That would save only three registers
  // in four, and would first have to OR the word's bytes together.
  return hasLabels() || takeLooseWord() ? addAnyAlone(Bits)
                                        : add(repeat(Bits, 1), 1).front();
}

Taint Roots::addAnyAlone(Value *Bits) {
  if (isKnownClean(Bits))
    return {};
  Words.push_back({Bits, 1, true});
  return {unsigned(Words.size() - 1), 0};
}

Shadow Roots::addPending(unsigned Count) {
  Words.push_back({nullptr, Count});
  return bitsOf(Words.size() - 1, 0, Count);
}

bool Roots::hasPending(const Taint &T) const {
  return any_of(T.terms(), [&](Taint::Term Term) { return isPending(Term); });
}

Taint Roots::withoutPending(const Taint &T) const {
  Taint Rest;
  for (Taint::Term Term : T.terms())
    if (!isPending(Term))
      Rest |= Taint(Term);
  return Rest;
}

Shadow Roots::addWords(ArrayRef<Value *> NewWords, unsigned Count) {
  Shadow Result;
  for (Value *Bits : NewWords)
    Result.append(
        add(Bits, std::min<unsigned>(Count - Result.size(), perWord())));
  return Result;
}

Shadow Roots::addTaints(Value *Bytes, unsigned Count) {
  if (!hasLabels())
    return add(Bytes, Count);
  SmallVector<Value *> Parts;
  for (uint64_t Index : seq(divideCeil(Count, perWord())))
    Parts.push_back(B.CreateExtractElement(Bytes, Index));
  return addWords(Parts, Count);
}

uint32_t Roots::bitsFor(uint32_t Mask) const {
  return abi::wordOfMask(Map, Mask);
}

Value *Roots::repeat(Value *Bits, uint32_t Where) {
  if (!hasLabels())
    return B.CreateSelect(B.CreateIsNotNull(Bits, "tainted"), B.getInt32(Where),
                          B.getInt32(0));
  // After these two rotations, each byte holds the OR of all four.
  for (unsigned Distance : {16, 8})
    Bits =
        B.CreateOr(Bits, B.CreateIntrinsic(B.getInt32Ty(), Intrinsic::fshl,
                                           {Bits, Bits, B.getInt32(Distance)}));
  return B.CreateAnd(Bits, bitsFor(Where));
}

Value *Roots::repeat(const Taint &T, uint32_t Where) {
  auto IsFirstRoot = [&](Taint::Term Term) {
    return Term.Mask == 1 && !Words[Term.Word].IsAny;
  };
  // If only the first byte can hold labels, one multiplication copies them to
  // all the places.
  if (hasLabels() && all_of(T.terms(), IsFirstRoot))
    return B.CreateMul(any(T), B.getInt32(bitsFor(Where) / abi::EveryLabel));
  return repeat(any(T), Where);
}

Value *Roots::select(Taint::Term T) {
  const Word &W = Words[T.Word];
  assert(W.Current && "a pending root has no value");
  return T.Mask == maskTrailingOnes<uint32_t>(W.Used)
             ? W.Current
             : B.CreateAnd(W.Current, bitsFor(T.Mask));
}

Value *Roots::any(const Taint &T) {
  // Words that need the same mask are joined first, and masked once.
  std::map<uint32_t, Value *> ByMask;
  for (Taint::Term Term : T.terms()) {
    const Word &W = Words[Term.Word];
    assert(W.Current && "a pending root has no value");
    Value *&Joined = ByMask[Term.Mask == maskTrailingOnes<uint32_t>(W.Used)
                                ? ~0U
                                : bitsFor(Term.Mask)];
    Joined = Joined ? B.CreateOr(Joined, W.Current) : W.Current;
  }
  Value *Any = nullptr;
  for (auto [Mask, Joined] : ByMask) {
    Value *Part = Mask == ~0U ? Joined : B.CreateAnd(Joined, Mask);
    Any = Any ? B.CreateOr(Any, Part) : Part;
  }
  return Any ? Any : B.getInt32(0);
}

Value *Roots::test(const Taint &T) {
  return B.CreateIsNotNull(any(T), "tainted");
}

Value *Roots::testAll(ArrayRef<Taint> All) {
  constexpr size_t MaxTests = 4;
  if (hasLabels())
    return nullptr;
  std::set<Taint> Tested(All.begin(), All.end());
  // A loop carries many sums as single bits of a few words. If such a bit is
  // set, its sum is tainted, and one comparison tests a whole word of them. So
  // when there are too many taints to test, those bits are tested instead.
  Taint Required;
  if (Tested.size() > MaxTests)
    std::erase_if(Tested, [&](const Taint &T) {
      auto Reversed = reverse(T.terms());
      auto Carried = find_if(Reversed, [&](Taint::Term Term) {
        return has_single_bit(Term.Mask) && !Words[Term.Word].IsAny;
      });
      if (Carried != Reversed.end())
        Required |= Taint(*Carried);
      return Carried != Reversed.end();
    });
  if (Tested.size() + Required.terms().size() > MaxTests)
    return nullptr;
  SmallVector<Value *> Tests;
  for (const Taint &T : Tested)
    Tests.push_back(test(T));
  for (Taint::Term Term : Required.terms())
    Tests.push_back(B.CreateICmpEQ(select(Term), B.getInt32(Term.Mask)));
  return B.CreateAnd(Tests);
}

Value *Roots::mask(ArrayRef<Taint> Bits) {
  // Find the positions in the result that each root feeds.
  std::map<Taint::Term, uint32_t> Positions;
  for (auto [Index, Bit] : enumerate(Bits))
    for (Taint::Term Term : Bit.terms())
      for (uint32_t Rest = Term.Mask; Rest; Rest &= Rest - 1)
        Positions[{Term.Word, Rest & -Rest}] |= 1U << Index;

  // A root that feeds one position is shifted there, together with all the
  // other roots of its word that move as far. The remaining roots are tested,
  // with one test for each set of positions.
  std::map<std::pair<unsigned, int>, uint32_t> Moves;
  std::map<uint32_t, Taint> Tests;
  constexpr unsigned MaxMoves = 3;
  std::map<uint32_t, unsigned> Feeders;
  for (auto [Term, Where] : Positions)
    ++Feeders[Where];
  for (auto [Term, Where] : Positions) {
    if (has_single_bit(Where) && Feeders[Where] <= MaxMoves &&
        !Words[Term.Word].IsAny)
      Moves[{Term.Word, countr_zero(Where) - countr_zero(Term.Mask)}] |=
          Term.Mask;
    else
      Tests[Where] |= Taint(Term.Word, countr_zero(Term.Mask));
  }

  Value *Result = nullptr;
  auto Include = [&](Value *Part) {
    Result = Result ? B.CreateOr(Result, Part) : Part;
  };
  for (auto [Move, Mask] : Moves) {
    auto [Word, Places] = Move;
    int Distance = Places * int(Map.bitsPerByte());
    Value *Part = select({Word, Mask});
    if (Distance != 0)
      Part = Distance > 0 ? B.CreateShl(Part, Distance)
                          : B.CreateLShr(Part, -Distance);
    Include(Part);
  }
  for (const auto &[Where, T] : Tests)
    Include(repeat(T, Where));
  return Result ? Result : B.getInt32(0);
}

SmallVector<Value *> Roots::masks(ArrayRef<Taint> Bits) {
  SmallVector<Value *> Result;
  for (size_t Done = 0; Done < Bits.size(); Done += perWord())
    Result.push_back(mask(Bits.drop_front(Done).take_front(perWord())));
  return Result;
}

Value *Roots::taints(ArrayRef<Taint> Bytes) {
  if (!hasLabels())
    return mask(Bytes);
  Value *All = cleanTaints(B);
  for (auto [Index, Word] : enumerate(masks(Bytes)))
    All = B.CreateInsertElement(All, Word, Index);
  return All;
}

Value *Roots::count(ArrayRef<Taint> Bytes) {
  if (!hasLabels())
    return B.CreateUnaryIntrinsic(Intrinsic::ctpop, mask(Bytes));
  Value *Sum = B.getInt32(0);
  for (const Taint &Byte : Bytes)
    Sum = B.CreateAdd(B.CreateZExt(test(Byte), B.getInt32Ty()), Sum);
  return Sum;
}

void Roots::limit(Shadow &Bytes) {
  constexpr size_t MaxTerms = 4;
  std::map<Taint, Taint> Replaced;
  for (Taint &Byte : Bytes) {
    if (Byte.terms().size() <= MaxTerms)
      continue;
    Taint RealRoots = withoutPending(Byte);
    if (RealRoots.terms().size() <= MaxTerms)
      continue;
    auto [Entry, IsNew] = Replaced.try_emplace(RealRoots);
    if (IsNew)
      Entry->second = addAny(any(RealRoots));
    Byte.subtract(RealRoots);
    Byte |= Entry->second;
  }
}

} // namespace gputaint
