// Tests TaintBitmap, and compares HostMarks with a plain array under random operations.

#include "runtime/host/HostMemory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace gputaint;

TEST(TaintBitmap, RangesMergeAcrossWords) {
  TaintBitmap B(200);
  B.fill(30, 70, true);
  B.fill(64, 1, false);
  B.fill(199, 1, true);
  EXPECT_EQ(B.ranges(), (std::vector<ByteRange>{{30, 64}, {65, 100}, {199, 200}}));
  EXPECT_EQ(B.count(), 70U);
  EXPECT_EQ(B.slice(63, 3).ranges(), (std::vector<ByteRange>{{0, 1}, {2, 3}}));
}

TEST(HostMarks, AgreeWithAPlainArray) {
  constexpr uint64_t Base = 0x7f0000001234, Size = 40000;
  std::mt19937 Random(1);
  std::vector<bool> Model(Size);
  HostMarks Subject;
  for (int Step = 0; Step < 300; ++Step) {
    uint64_t At = Random() % Size, Count = 1 + (Random() % (Step % 2 ? 70 : Size) % (Size - At));
    bool Set = Random() % 2 != 0;
    std::fill_n(Model.begin() + int64_t(At), Count, Set);
    if (Set)
      Subject.add(Base + At, TaintBitmap(Count, true));
    else
      Subject.clear(Base + At, Count);
    TaintBitmap Found = Subject.read(Base, Size);
    for (uint64_t I = 0; I < Size; ++I)
      ASSERT_EQ(Found.test(I), Model[I]) << "byte " << I << " at step " << Step;
  }
}

TEST(HostMarks, ClearedPagesGo) {
  HostMarks Subject;
  Subject.add(4096, TaintBitmap(16, true));
  Subject.add(4112, TaintBitmap(16, true));
  Subject.clear(4096, 32);
  EXPECT_FALSE(Subject.overlaps(0, 1 << 20));
}
