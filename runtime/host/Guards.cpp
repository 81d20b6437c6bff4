//===- Guards.cpp - What a store must do at each address ------------------===//

#include "runtime/host/Guards.h"

#include <cassert>

namespace gputaint {

using abi::BlockBytes;

namespace {

uint64_t blockOf(uint64_t Address) { return Address - (Address % BlockBytes); }

} // namespace

/// Gives the bytes of a block from \p Begin up to \p End the guard \p Of.
void Guards::Pattern::paint(uint64_t Begin, uint64_t End, Guard Of) {
  std::fill(Allowed.Bytes + Begin, Allowed.Bytes + End, Of.Allowed);
  while (Begin < End) {
    uint64_t Bit = Begin % abi::BytesPerWord,
             Count = std::min(End - Begin, abi::BytesPerWord - Bit);
    uint32_t Mask = abi::lowBits(Count) << Bit;
    abi::GuardWord &Word = Flags.Words[Begin / abi::BytesPerWord];
    Word.Reported |= Of.Reported ? Mask : 0;
    Word.StayClean |= Of.StayClean ? Mask : 0;
    Word.Withheld |= Of.Withheld ? Mask : 0;
    Word.StaySecret |= Of.StaySecret ? Mask : 0;
    Begin += Count;
  }
}

Guards::Guards(abi::Layout Map)
    : Map(Map), Patterns(1), Allowed(Map.HasLabels ? 1 : 0), Uses(1) {
  using enum abi::GuardKind;
  UniformBlocks.emplace(Guard(), 0);
  // The pattern of every guard that the runtime can use is added now, so that a
  // whole block can be guarded even when the table is full.
  internUniform(UnknownMemory);
  internUniform({.StaySecret = true});
  for (unsigned Each = 0; Each <= (Map.HasLabels ? abi::EveryLabel : 0);
       ++Each) {
    auto Labels = abi::LabelSet(Each);
    internUniform({.Reported = true, .Kind = Managed, .Allowed = Labels});
    for (bool Withheld : {false, true}) {
      internUniform({true, Withheld, Withheld, false, Pinned, Labels});
      for (bool Secret : {false, true})
        internUniform({true, Withheld, Withheld, Secret, Forbidden, Labels});
    }
  }
  // Bytes that allow all eight labels need two more patterns, for as long as
  // they accept anything. See DeviceMap::checkAllEight().
  if (Map.HasLabels)
    for (bool Secret : {false, true})
      internUniform({.StaySecret = Secret, .Allowed = abi::EveryLabel});
}

void Guards::internUniform(Guard Of) {
  Pattern Whole;
  Whole.paint(0, BlockBytes, Of);
  UniformBlocks.emplace(Of, abi::makeGuard(Of.Kind, intern(Whole)));
}

std::string Guards::keyOf(const Pattern &Of) const {
  return {reinterpret_cast<const char *>(&Of),
          Map.HasLabels ? sizeof Of : sizeof Of.Flags};
}

uint32_t Guards::intern(const Pattern &New) {
  std::string Key = keyOf(New);
  if (auto Found = Indices.find(Key); Found != Indices.end()) {
    if (Uses[Found->second]++ == 0)
      Unused.erase(Found->second);
    return Found->second;
  }
  auto Index = uint32_t(Patterns.size());
  if (Index < abi::GuardPatterns) {
    Patterns.emplace_back();
    Uses.emplace_back();
    if (Map.HasLabels)
      Allowed.emplace_back();
  } else if (!Unused.empty()) {
    Index = Unused.extract(Unused.begin()).value();
    Indices.erase(
        keyOf({Patterns[Index], Map.HasLabels ? Allowed[Index] : New.Allowed}));
  } else {
    return 0;
  }
  Patterns[Index] = New.Flags;
  if (Map.HasLabels)
    Allowed[Index] = New.Allowed;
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

bool Guards::assign(ByteRange Range, std::optional<Guard> New) {
  if (New)
    GuardOfByte.assign(Range, *New);
  else
    GuardOfByte.erase(Range);
  if (New && New->Reported)
    ReportedBytes.assign(Range, true);
  else
    ReportedBytes.erase(Range);

  for (auto Inside = MixedBlocks.lower_bound(Range.Begin);
       Inside != MixedBlocks.end() && Inside->first + BlockBytes <= Range.End;
       Inside = MixedBlocks.erase(Inside))
    release(Inside->second);
  bool Succeeded = true;
  for (uint64_t Edge : {Range.Begin, Range.End})
    if (Edge % BlockBytes != 0)
      Succeeded &= refreshBlock(blockOf(Edge));
  return Succeeded;
}

bool Guards::refreshBlock(uint64_t Block) {
  ByteRange Whole{Block, Block + BlockBytes};
  Pattern New;
  abi::GuardKind Kind = abi::GuardKind::Unknown;
  unsigned Parts = 0;
  auto Add = [&](ByteRange Part, Guard Of) {
    New.paint(Part.Begin - Block, Part.End - Block, Of);
    Kind = std::max(Kind, Of.Kind);
    ++Parts;
  };
  GuardOfByte.forEach(Whole, Add);
  for (ByteRange Gap : GuardOfByte.gaps(Whole))
    Add(Gap, UnknownMemory);

  uint32_t Index = Parts == 1 ? 0 : intern(New);
  if (Parts != 1 && !Index)
    return false;
  if (auto Old = MixedBlocks.extract(Block))
    release(Old.mapped());
  if (Index)
    MixedBlocks[Block] = abi::makeGuard(Kind, Index);
  return true;
}

Guard Guards::at(uint64_t Address) const {
  const Guard *Found = GuardOfByte.find(Address);
  return Found ? *Found : UnknownMemory;
}

Permissions Guards::permissions(ByteRange Range) const {
  Permissions Result(Range.End - Range.Begin, Map);
  GuardOfByte.forEach(Range, [&](ByteRange Part, Guard Of) {
    ByteRange Offsets{Part.Begin - Range.Begin, Part.End - Range.Begin};
    if (!Of.Reported)
      Result.Open.assign(Offsets, abi::EveryLabel);
    else if (Of.Allowed)
      Result.Reserved.assign(Offsets, Of.Allowed);
  });
  return Result;
}

std::vector<std::pair<ByteRange, Guard>>
Guards::reserved(ByteRange Range) const {
  std::vector<std::pair<ByteRange, Guard>> Parts;
  GuardOfByte.forEach(Range, [&](ByteRange Part, Guard Of) {
    if (Of.Allowed)
      Parts.emplace_back(Part, Of);
  });
  return Parts;
}

void Guards::encode(uint64_t First, std::span<uint16_t> Out) const {
  ByteRange Whole{First, First + (Out.size() * BlockBytes)};
  std::ranges::fill(Out, unknownGuard());
  GuardOfByte.forEach(Whole, [&](ByteRange Part, Guard Of) {
    uint64_t Begin = (Part.Begin - First) / BlockBytes,
             End = (Part.End - First + BlockBytes - 1) / BlockBytes;
    std::ranges::fill(Out.subspan(Begin, End - Begin), uniformGuard(Of));
  });
  for (auto Each = MixedBlocks.lower_bound(First);
       Each != MixedBlocks.end() && Each->first < Whole.End; ++Each)
    Out[(Each->first - First) / BlockBytes] = Each->second;
}

} // namespace gputaint
