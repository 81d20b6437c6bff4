//===- TaintBitmap.cpp - A bit, or a set of labels, for each byte ---------===//

#include "runtime/host/TaintBitmap.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gputaint {

namespace {

constexpr uint32_t PerWord = 32;

/// Cuts the \p Total bits from the bit \p At on into pieces that each lie
/// within one word, and calls \p Visit(BitsBefore, Count) for each.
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

TaintBitmap::TaintBitmap(uint64_t Size, bool Value)
    : TaintBitmap(Size, abi::OneBit, Value ? abi::EveryLabel : 0) {}

TaintBitmap::TaintBitmap(uint64_t Size, abi::Layout Map, abi::LabelSet Value)
    : Size(Size), Map(Map), Words(abi::wordsFor(Map, Size) + 1) {
  if (Value)
    assign({0, Size}, Value);
}

uint32_t TaintBitmap::get(uint64_t At, uint32_t Count) const {
  uint64_t Pair = Words[At / PerWord] | uint64_t(Words[(At / PerWord) + 1])
                                            << PerWord;
  return Pair >> At % PerWord & abi::lowBits(Count);
}

abi::LabelSet TaintBitmap::at(uint64_t Index) const {
  return abi::labelsIn(Map, get(bitsFor(Index), Map.bitsPerByte()));
}

abi::LabelSet TaintBitmap::joined() const {
  uint32_t All = 0;
  for (uint32_t Word : Words)
    All |= Word;
  return abi::labelsIn(Map, All);
}

uint64_t TaintBitmap::count() const {
  uint64_t Total = 0;
  for (uint32_t Word : Words)
    Total += std::popcount(abi::wholeBytes(Map, Word));
  return Total / Map.bitsPerByte();
}

bool TaintBitmap::any() const {
  return std::ranges::any_of(Words, [](uint32_t Word) { return Word != 0; });
}

bool TaintBitmap::isAll(abi::LabelSet Value) const {
  uint32_t Word = abi::wordOfLabels(Map, Value);
  uint64_t Whole = bitsFor(Size) / PerWord;
  return std::all_of(Words.data(), Words.data() + Whole,
                     [&](uint32_t Each) { return Each == Word; }) &&
         Words[Whole] == (Word & abi::lowBits(bitsFor(Size) % PerWord));
}

bool TaintBitmap::anyIn(ByteRange Range) const {
  uint64_t End = bitsFor(Range.End);
  for (uint64_t At = bitsFor(Range.Begin); At < End; At += PerWord)
    if (get(At, std::min<uint64_t>(PerWord, End - At)))
      return true;
  return false;
}

ByteRange TaintBitmap::hull() const {
  auto IsSet = [](uint32_t Word) { return Word != 0; };
  auto First = std::ranges::find_if(Words, IsSet);
  auto Last = std::find_if(Words.rbegin(), Words.rend(), IsSet);
  if (First == Words.end())
    return {0, 0};
  uint64_t FirstBit = (uint64_t(First - Words.begin()) * PerWord) +
                      std::countr_zero(*First),
           LastBit = (uint64_t(Words.rend() - Last) * PerWord) - 1 -
                     std::countl_zero(*Last);
  return {FirstBit / Map.bitsPerByte(), (LastBit / Map.bitsPerByte()) + 1};
}

void TaintBitmap::forEachRange(
    const std::function<void(ByteRange)> &Visit) const {
  // Run is measured in bits, and converted to bytes when it is finished.
  ByteRange Run{0, 0};
  auto Finish = [&] {
    if (Run.End != 0)
      Visit({Run.Begin / Map.bitsPerByte(), Run.End / Map.bitsPerByte()});
  };
  for (uint64_t Index = 0; Index < Words.size(); ++Index)
    for (uint32_t Word = abi::wholeBytes(Map, Words[Index]); Word != 0;) {
      uint32_t First = std::countr_zero(Word),
               Length = std::countr_one(Word >> First);
      if (uint64_t Begin = (Index * PerWord) + First; Run.End != Begin) {
        Finish();
        Run = {Begin, Begin};
      }
      Run.End += Length;
      Word &= ~abi::lowBits(First + Length);
    }
  Finish();
}

void TaintBitmap::forEachRun(
    ByteRange Range,
    const std::function<void(ByteRange, abi::LabelSet)> &Visit) const {
  for (uint64_t Begin = Range.Begin, End = Begin; Begin < Range.End;
       Begin = End) {
    abi::LabelSet Value = at(Begin);
    uint32_t Differs = 0;
    while (!Differs && End < Range.End) {
      Differs = get(bitsFor(End), PerWord) ^ abi::wordOfLabels(Map, Value);
      End += std::countr_zero(Differs) / Map.bitsPerByte();
    }
    if (Value)
      Visit({Begin, std::min(End, Range.End)}, Value);
  }
}

std::vector<ByteRange> TaintBitmap::ranges(uint64_t Limit) const {
  RangeList List(Limit);
  forEachRange([&](ByteRange Next) { List.add(Next); });
  return std::move(List.Ranges);
}

void TaintBitmap::assign(ByteRange Range, abi::LabelSet Value) {
  uint64_t At = bitsFor(Range.Begin);
  uint32_t New = abi::wordOfLabels(Map, Value);
  forEachPiece(At, bitsFor(Range.End) - At, [&](uint64_t Done, uint32_t Piece) {
    uint32_t Mask = abi::lowBits(Piece) << (At + Done) % PerWord;
    uint32_t &Word = Words[(At + Done) / PerWord];
    Word = (Word & ~Mask) | (New & Mask);
  });
}

void TaintBitmap::merge(uint64_t At, const TaintBitmap &Other, uint64_t From,
                        uint64_t Count) {
  if (Map.HasLabels && !Other.Map.HasLabels)
    return Other.forEachRun(
        {From, From + Count}, [&](ByteRange Run, abi::LabelSet) {
          fill(At + (Run.Begin - From), Run.End - Run.Begin, true);
        });
  if (Map != Other.Map)
    *this = inLayout(Other.Map);
  uint64_t Target = bitsFor(At), Source = bitsFor(From);
  forEachPiece(Target, bitsFor(Count), [&](uint64_t Done, uint32_t Piece) {
    Words[(Target + Done) / PerWord] |= Other.get(Source + Done, Piece)
                                        << (Target + Done) % PerWord;
  });
}

void TaintBitmap::subtract(const TaintBitmap &Other) {
  if (Map != Other.Map)
    return Other.forEachRange([&](ByteRange Run) { assign(Run, 0); });
  for (size_t I = 0; I < Words.size(); ++I)
    Words[I] &= ~abi::wholeBytes(Map, Other.Words[I]);
}

TaintBitmap TaintBitmap::slice(uint64_t From, uint64_t Count) const {
  TaintBitmap Result(Count, Map);
  Result.merge(0, *this, From, Count);
  return Result;
}

TaintBitmap TaintBitmap::inLayout(abi::Layout Wanted) const {
  if (Wanted == Map)
    return *this;
  TaintBitmap Result(Size, Wanted);
  forEachRange([&](ByteRange Run) { Result.assign(Run, abi::EveryLabel); });
  return Result;
}

void RangeList::add(ByteRange Next) {
  for (append(Next); Ranges.size() > Limit;) {
    MaxGap = (2 * MaxGap) + 1;
    for (ByteRange Each : std::exchange(Ranges, {}))
      append(Each);
  }
}

void RangeList::append(ByteRange Next) {
  if (!Ranges.empty() && Next.Begin - Ranges.back().End <= MaxGap)
    Ranges.back().End = Next.End;
  else
    Ranges.push_back(Next);
}

} // namespace gputaint
