//===- Guards.cpp - What a store must do at each address ------------------===//

#include "runtime/host/Guards.h"

#include <bit>
#include <cassert>

namespace gputaint {

using abi::BlockBytes;

namespace {

/// Gives the bytes of a block from \p Begin up to \p End the guard \p Of.
void paint(abi::GuardPattern &Pattern, uint64_t Begin, uint64_t End, Guard Of) {
  while (Begin < End) {
    uint64_t Bit = Begin % abi::BytesPerWord,
             Count = std::min(End - Begin, abi::BytesPerWord - Bit);
    uint32_t Mask = abi::lowBits(Count) << Bit;
    abi::GuardWord &Word = Pattern.Words[Begin / abi::BytesPerWord];
    Word.Reported |= Of.Reported ? Mask : 0;
    Word.StayClean |= Of.StayClean ? Mask : 0;
    Word.Withheld |= Of.Withheld ? Mask : 0;
    Word.StaySecret |= Of.StaySecret ? Mask : 0;
    Begin += Count;
  }
}

uint64_t blockOf(uint64_t Address) { return Address - (Address % BlockBytes); }

} // namespace

Guards::Guards() : Patterns(1), Uses(1) {
  Uniform.emplace_back(Guard(), 0);
  // Every guard that the runtime uses is here from the start, so that a whole
  // block can be guarded even when the table is full.
  internUniform(UnknownMemory);
  internUniform({.StaySecret = true});
  internUniform({.Reported = true, .Kind = abi::GuardKind::Managed});
  for (bool Withheld : {false, true}) {
    internUniform({true, Withheld, Withheld, false, abi::GuardKind::Pinned});
    for (bool Secret : {false, true})
      internUniform(
          {true, Withheld, Withheld, Secret, abi::GuardKind::Forbidden});
  }
}

void Guards::internUniform(Guard Of) {
  abi::GuardPattern Pattern{};
  paint(Pattern, 0, BlockBytes, Of);
  Uniform.emplace_back(Of, abi::makeGuard(Of.Kind, intern(Pattern)));
}

uint16_t Guards::uniformGuard(Guard Of) const {
  auto Found =
      std::ranges::find(Uniform, Of, &std::pair<Guard, uint16_t>::first);
  assert(Found != Uniform.end() && "the constructor lacks this guard");
  return Found->second;
}

uint32_t Guards::intern(const abi::GuardPattern &Pattern) {
  auto Key = std::bit_cast<PatternKey>(Pattern);
  if (auto Found = Indices.find(Key); Found != Indices.end()) {
    if (Uses[Found->second]++ == 0)
      Unused.erase(Found->second);
    return Found->second;
  }
  auto Index = uint32_t(Patterns.size());
  if (Index < abi::GuardPatterns) {
    Patterns.emplace_back();
    Uses.emplace_back();
  } else if (!Unused.empty()) {
    Index = Unused.extract(Unused.begin()).value();
    Indices.erase(std::bit_cast<PatternKey>(Patterns[Index]));
  } else {
    return 0;
  }
  Patterns[Index] = Pattern;
  Uses[Index] = 1;
  NewPatterns.insert(Index);
  return Indices[Key] = Index;
}

void Guards::release(uint16_t BlockGuard) {
  uint32_t Index = BlockGuard % abi::GuardPatterns;
  assert(Uses[Index] != 0 && "the pattern is not in use");
  if (--Uses[Index] == 0)
    Unused.insert(Index);
}

bool Guards::hasRoomFor(ByteRange Range, uint32_t Spare) const {
  uint32_t Needed =
      (Range.Begin % BlockBytes != 0) + (Range.End % BlockBytes != 0);
  return Needed == 0 ||
         Patterns.size() - Unused.size() + Needed + Spare <= abi::GuardPatterns;
}

void Guards::assign(ByteRange Range, std::optional<Guard> New) {
  if (New)
    Known.assign(Range, *New);
  else
    Known.erase(Range);
  if (New && New->Reported)
    Reporting.assign(Range, true);
  else
    Reporting.erase(Range);

  for (auto Inside = Mixed.lower_bound(Range.Begin);
       Inside != Mixed.end() && Inside->first + BlockBytes <= Range.End;
       Inside = Mixed.erase(Inside))
    release(Inside->second);
  for (uint64_t Edge : {Range.Begin, Range.End})
    if (Edge % BlockBytes != 0)
      refreshBlock(blockOf(Edge));
}

void Guards::refreshBlock(uint64_t Block) {
  ByteRange Whole{Block, Block + BlockBytes};
  abi::GuardPattern Pattern{};
  abi::GuardKind Kind = abi::GuardKind::Unknown;
  unsigned Parts = 0;
  auto Add = [&](ByteRange Part, Guard Of) {
    paint(Pattern, Part.Begin - Block, Part.End - Block, Of);
    Kind = std::max(Kind, Of.Kind);
    ++Parts;
  };
  Known.forEach(Whole, Add);
  for (ByteRange Gap : Known.gaps(Whole))
    Add(Gap, UnknownMemory);

  uint32_t Index = Parts == 1 ? 0 : intern(Pattern);
  if (Parts != 1 && !Index)
    return;
  if (auto Old = Mixed.extract(Block))
    release(Old.mapped());
  if (Index)
    Mixed[Block] = abi::makeGuard(Kind, Index);
}

Guard Guards::at(uint64_t Address) const {
  const Guard *Found = Known.find(Address);
  return Found ? *Found : UnknownMemory;
}

Bits Guards::reported(ByteRange Range) const {
  Bits Result(Range.End - Range.Begin, true);
  Known.forEach(Range, [&](ByteRange Part, Guard Of) {
    Result.fill(Part.Begin - Range.Begin, Part.End - Part.Begin, Of.Reported);
  });
  return Result;
}

void Guards::encode(uint64_t First, std::span<uint16_t> Out) const {
  ByteRange Whole{First, First + (Out.size() * BlockBytes)};
  std::ranges::fill(Out, unknownGuard());
  Known.forEach(Whole, [&](ByteRange Part, Guard Of) {
    uint64_t Begin = (Part.Begin - First) / BlockBytes,
             End = (Part.End - First + BlockBytes - 1) / BlockBytes;
    std::ranges::fill(Out.subspan(Begin, End - Begin), uniformGuard(Of));
  });
  for (auto Each = Mixed.lower_bound(First);
       Each != Mixed.end() && Each->first < Whole.End; ++Each)
    Out[(Each->first - First) / BlockBytes] = Each->second;
}

} // namespace gputaint
