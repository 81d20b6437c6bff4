// Checks that no label contains another, that reading a mix of labels misses no secret, and that
// bitmaps with labels agree with a plain array.

#include "runtime/host/Labels.h"
#include "runtime/host/TaintBitmap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace gputaint;
using namespace gputaint::abi;

namespace {

TEST(Labels, NoLabelContainsAnother) {
  for (unsigned Capacity = 1; Capacity <= LabelTable::MaxCapacity; ++Capacity) {
    LabelTable Subject;
    Subject.setCapacity(Capacity);
    for (unsigned I = 0; I < Capacity; ++I)
      ASSERT_NE(Subject.take(std::to_string(I)), 0);
    EXPECT_EQ(Subject.take("one more"), 0);
    for (unsigned I = 0; I < Capacity; ++I)
      ASSERT_EQ(Subject.within(Subject.find(std::to_string(I))), Names{std::to_string(I)});
    EXPECT_EQ(Subject.areSingleBits(), Capacity <= 8);
  }
}

/// Whatever the suspects are, a secret in a mix is named if it is among them or if there are none.
TEST(Labels, AMixLacksNoSecretAndIsCertainOfNoOther) {
  std::mt19937 Random(1);
  for (unsigned Capacity : {8, 20, 40, 70}) {
    LabelTable Subject;
    Subject.setCapacity(Capacity);
    for (unsigned I = 0; I < Capacity; ++I)
      Subject.take(std::to_string(I));
    for (int Step = 0; Step < 500; ++Step) {
      Names Mixed, Suspects;
      LabelSet Taint = 0;
      for (unsigned Count = 1 + (Random() % 3); Count != 0; --Count)
        Taint |= Subject.find(*Mixed.insert(std::to_string(Random() % Capacity)).first);
      if (Step % 2 != 0) {
        Suspects = Mixed;
        Suspects.insert(std::to_string(Random() % Capacity));
      }
      SecretCandidates Found = Subject.read(Taint, [&] { return Suspects; });
      ASSERT_TRUE(std::ranges::includes(Found.Possible, Mixed));
      ASSERT_TRUE(std::ranges::includes(Mixed, Found.Certain));
      ASSERT_TRUE(Suspects.empty() || std::ranges::includes(Suspects, Found.Possible));
      ASSERT_TRUE(Capacity > 8 || Found.Certain == Mixed);
    }
  }
}

TEST(Labels, BitsWithLabelsAgreeWithAPlainArray) {
  constexpr uint64_t Size = 99;
  std::mt19937 Random(1);
  std::vector<LabelSet> Model(Size);
  TaintBitmap Subject(Size);
  for (int Step = 0; Step < 2000; ++Step) {
    uint64_t At = Random() % Size, Count = 1 + (Random() % std::min<uint64_t>(Size - At, 20));
    auto Label = LabelSet(1 << Random() % 8);
    bool IsSingleBit = Random() % 8 == 0, Adds = Random() % 2 != 0;
    TaintBitmap Other(Size, IsSingleBit ? OneBit : WithLabels);
    Other.assign({At, At + Count}, Label);
    if (Adds)
      Subject.merge(At, Other.slice(At, Count), 0, Count);
    else
      Subject.subtract(Other);
    for (uint64_t I = At; I < At + Count; ++I)
      Model[I] = Adds ? Model[I] | (IsSingleBit ? EveryLabel : Label) : 0;

    std::vector<LabelSet> Found(Size);
    Subject.forEachRun({0, Size}, [&](ByteRange Run, LabelSet Labels) {
      std::fill(Found.data() + Run.Begin, Found.data() + Run.End, Labels);
    });
    ASSERT_EQ(Found, Model);
    ASSERT_EQ(Subject.count(), Size - std::ranges::count(Model, 0));
    TaintBitmap Narrow = Subject.inLayout(OneBit);
    ASSERT_EQ(Subject.ranges(), Narrow.ranges());
    ASSERT_EQ(Subject.hull(), Narrow.hull());
  }
}

TEST(Labels, WordsAreJudgedByteByByte) {
  for (uint32_t Taint = 0; Taint <= EveryLabel; ++Taint)
    for (uint32_t Allowed = 0; Allowed <= EveryLabel; ++Allowed) {
      bool IsForeign = Taint == EveryLabel || (Taint & ~Allowed) != 0;
      // The neighbours hold an allowed secret, a foreign one and none.
      uint32_t Foreign = foreignLabels(Taint << 8 | 0x00800001, Allowed << 8 | 0xff7f0001);
      ASSERT_EQ(maskOfBytes(WithLabels, Foreign), IsForeign ? 0b0110U : 0b0100U);
    }
  for (uint32_t Mask = 0; Mask < 16; ++Mask)
    EXPECT_EQ(maskOfBytes(WithLabels, wordOfMask(WithLabels, Mask)), Mask);
}

} // namespace
