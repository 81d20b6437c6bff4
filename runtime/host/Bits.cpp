//===- Bits.cpp - One bit for each byte of a range ------------------------===//

#include "runtime/host/Bits.h"

#include "common/abi/TaintMap.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gputaint {

namespace {

constexpr uint32_t PerWord = abi::BytesPerWord;

/// Calls \p Visit(Done, Count) for pieces that each lie within one word.
template <typename Fn>
void forEachPiece(uint64_t At, uint64_t Total, Fn Visit) {
  for (uint64_t Done = 0; Done < Total;) {
    auto Count =
        uint32_t(std::min(Total - Done, PerWord - ((At + Done) % PerWord)));
    Visit(Done, Count);
    Done += Count;
  }
}

} // namespace

Bits::Bits(uint64_t Size, bool Value)
    : Size(Size), Words(abi::wordsFor(Size) + 1) {
  if (Value)
    fill(0, Size, true);
}

uint32_t Bits::get(uint64_t At, uint32_t Count) const {
  uint64_t Pair = Words[At / PerWord] | uint64_t(Words[(At / PerWord) + 1])
                                            << PerWord;
  return Pair >> At % PerWord & abi::lowBits(Count);
}

uint64_t Bits::count() const {
  uint64_t Total = 0;
  for (uint32_t Word : Words)
    Total += std::popcount(Word);
  return Total;
}

bool Bits::any() const {
  return std::ranges::any_of(Words, [](uint32_t Word) { return Word != 0; });
}

bool Bits::anyIn(ByteRange Range) const {
  for (uint64_t At = Range.Begin; At < Range.End; At += PerWord)
    if (get(At, std::min<uint64_t>(PerWord, Range.End - At)))
      return true;
  return false;
}

ByteRange Bits::hull() const {
  auto IsSet = [](uint32_t Word) { return Word != 0; };
  auto First = std::ranges::find_if(Words, IsSet);
  auto Last = std::find_if(Words.rbegin(), Words.rend(), IsSet);
  if (First == Words.end())
    return {0, 0};
  return {(uint64_t(First - Words.begin()) * PerWord) +
              std::countr_zero(*First),
          (uint64_t(Words.rend() - Last) * PerWord) - std::countl_zero(*Last)};
}

void Bits::forEachRange(const std::function<void(ByteRange)> &Visit) const {
  ByteRange Run{0, 0};
  for (uint64_t Index = 0; Index < Words.size(); ++Index)
    for (uint32_t Word = Words[Index]; Word != 0;) {
      uint32_t First = std::countr_zero(Word),
               Length = std::countr_one(Word >> First);
      if (uint64_t Begin = (Index * PerWord) + First; Run.End != Begin) {
        if (Run.End != 0)
          Visit(Run);
        Run = {Begin, Begin};
      }
      Run.End += Length;
      Word &= ~abi::lowBits(First + Length);
    }
  if (Run.End != 0)
    Visit(Run);
}

std::vector<ByteRange> Bits::ranges(uint64_t Limit) const {
  std::vector<ByteRange> Result;
  // Runs with no more than this between them are joined. It doubles whenever
  // the list is full.
  uint64_t MaxGap = 0;
  auto Append = [&](ByteRange Next) {
    if (!Result.empty() && Next.Begin - Result.back().End <= MaxGap)
      Result.back().End = Next.End;
    else
      Result.push_back(Next);
  };
  forEachRange([&](ByteRange Next) {
    for (Append(Next); Result.size() > Limit;) {
      MaxGap = (2 * MaxGap) + 1;
      std::ranges::for_each(std::exchange(Result, {}), Append);
    }
  });
  return Result;
}

void Bits::fill(uint64_t At, uint64_t Count, bool Value) {
  forEachPiece(At, Count, [&](uint64_t Done, uint32_t Piece) {
    uint32_t Mask = abi::lowBits(Piece) << (At + Done) % PerWord;
    uint32_t &Word = Words[(At + Done) / PerWord];
    Word = Value ? Word | Mask : Word & ~Mask;
  });
}

void Bits::merge(uint64_t At, const Bits &Other, uint64_t From,
                 uint64_t Count) {
  forEachPiece(At, Count, [&](uint64_t Done, uint32_t Piece) {
    Words[(At + Done) / PerWord] |= Other.get(From + Done, Piece)
                                    << (At + Done) % PerWord;
  });
}

void Bits::subtract(const Bits &Other) {
  for (size_t I = 0; I < Words.size(); ++I)
    Words[I] &= ~Other.Words[I];
}

Bits Bits::slice(uint64_t From, uint64_t Count) const {
  Bits Result(Count);
  Result.merge(0, *this, From, Count);
  return Result;
}

} // namespace gputaint
