//===- Shadow.cpp - The bit-packed register shadow ------------------------===//

#include "passes/shadow/Shadow.h"

#include <map>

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
  for (Term &Own : Terms)
    for (Term Gone : Other.Terms)
      Own.Mask &= Own.Word == Gone.Word ? ~Gone.Mask : ~0U;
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

Shadow Roots::add(Value *Bits, unsigned Count) {
  Shadow Result(Count);
  if (auto *Known = dyn_cast<Constant>(Bits); Known && Known->isNullValue())
    return Result;
  unsigned Index = Words.size(), First = 0;
  if (Pack && Open && Words[*Open].Used + Count <= WordBits) {
    Index = *Open;
    First = Words[Index].Used;
    Words[Index].Current =
        B.CreateOr(Words[Index].Current, B.CreateShl(Bits, First), "roots");
    Words[Index].Used += Count;
  } else {
    Words.push_back({Bits, Count});
    Open = Index;
  }
  for (unsigned I = 0; I < Count; ++I)
    Result[I] = Taint(Index, First + I);
  return Result;
}

Shadow Roots::addAlone(Value *Bits, unsigned Count) {
  std::optional<unsigned> Before = std::exchange(Open, std::nullopt);
  Shadow Result = add(Bits, Count);
  Open = Before;
  return Result;
}

Taint Roots::addFlag(Value *Flag) {
  return add(B.CreateZExt(Flag, B.getInt32Ty()), 1).front();
}

Shadow Roots::addWords(ArrayRef<Value *> NewWords, unsigned Count) {
  Shadow Result;
  for (Value *Bits : NewWords)
    Result.append(
        add(Bits, std::min<unsigned>(Count - Result.size(), WordBits)));
  return Result;
}

Value *Roots::select(Taint::Term T) {
  const Word &W = Words[T.Word];
  return T.Mask == maskTrailingOnes<uint32_t>(W.Used)
             ? W.Current
             : B.CreateAnd(W.Current, T.Mask);
}

Value *Roots::test(const Taint &T) {
  Value *Any = nullptr;
  for (Taint::Term Term : T.terms())
    Any = Any ? B.CreateOr(Any, select(Term)) : select(Term);
  return Any ? B.CreateIsNotNull(Any, "tainted") : B.getFalse();
}

Value *Roots::mask(ArrayRef<Taint> Bits) {
  // The positions that each root feeds.
  std::map<Taint::Term, uint32_t> Positions;
  for (auto [Index, Bit] : enumerate(Bits))
    for (Taint::Term Term : Bit.terms())
      for (uint32_t Rest = Term.Mask; Rest; Rest &= Rest - 1)
        Positions[{Term.Word, Rest & -Rest}] |= 1U << Index;

  // A root that feeds one position is moved there, with all the others of its
  // word that move as far. The rest are tested, once for each set of positions.
  std::map<std::pair<unsigned, int>, uint32_t> Moves;
  std::map<uint32_t, Taint> Tests;
  constexpr unsigned MaxMoves = 3;
  std::map<uint32_t, unsigned> Feeders;
  for (auto [Term, Where] : Positions)
    ++Feeders[Where];
  for (auto [Term, Where] : Positions) {
    if (has_single_bit(Where) && Feeders[Where] <= MaxMoves)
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
    auto [Word, Distance] = Move;
    Value *Part = select({Word, Mask});
    if (Distance != 0)
      Part = Distance > 0 ? B.CreateShl(Part, Distance)
                          : B.CreateLShr(Part, -Distance);
    Include(Part);
  }
  for (const auto &[Where, T] : Tests)
    Include(B.CreateSelect(test(T), B.getInt32(Where), B.getInt32(0)));
  return Result ? Result : B.getInt32(0);
}

SmallVector<Value *> Roots::masks(ArrayRef<Taint> Bits) {
  SmallVector<Value *> Result;
  for (size_t Done = 0; Done < Bits.size(); Done += WordBits)
    Result.push_back(mask(Bits.drop_front(Done).take_front(WordBits)));
  return Result;
}

void Roots::limit(Shadow &Bytes) {
  constexpr size_t MaxTerms = 4;
  std::map<Taint, Taint> Replaced;
  for (Taint &Byte : Bytes) {
    if (Byte.terms().size() <= MaxTerms)
      continue;
    auto [Entry, IsNew] = Replaced.try_emplace(Byte);
    if (IsNew)
      Entry->second = addFlag(test(Byte));
    Byte = Entry->second;
  }
}

} // namespace gputaint
