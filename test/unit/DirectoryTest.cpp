#include "runtime/host/Directory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

using namespace gputaint;

namespace {

/// Device memory is host memory here.
struct MemoryDriver final : Driver {
  uint64_t allocate(uint64_t Size, int = First) override {
    if (Blocks.size() == Limit)
      return 0;
    return reinterpret_cast<uint64_t>(Blocks.emplace_back(Size / 8).data());
  }
  bool write(uint64_t To, const void *From, uint64_t Size) override {
    return std::memcpy(reinterpret_cast<void *>(To), From, Size) != nullptr;
  }
  bool fill(uint64_t To, uint8_t Byte, uint64_t Size) override {
    return std::memset(reinterpret_cast<void *>(To), Byte, Size) != nullptr;
  }

  int current() override { return 0; }
  bool open(int, bool) override { return false; }
  void close(int) override {}
  std::vector<int> opened() override { return {}; }
  bool zeroArray(uint64_t) override { return false; }
  unsigned processorCount() override { return 0; }
  uint32_t *allocateMappedWord() override { return nullptr; }
  void release(uint64_t) override {}
  bool read(void *, uint64_t, uint64_t) override { return false; }
  Stream ownStream(uint64_t) override { return nullptr; }
  bool serve(const gputaint::abi::Request &, Stream) override { return false; }
  bool synchronize(Stream) override { return false; }
  bool synchronizeDevices() override { return false; }
  uint64_t symbolAddress(const void *, int) override { return 0; }
  uint64_t mappedAddress(const void *) override { return 0; }
  bool isDeviceMemory(const void *) override { return false; }
  uint64_t heapSize() override { return 0; }
  bool isCapturing(Stream) override { return false; }
  std::set<std::string> closedCode(const std::set<std::string> &) override { return {}; }

  std::deque<std::vector<uint64_t>> Blocks;
  size_t Limit = SIZE_MAX;
};

struct DirectoryTest : testing::Test {
  uint64_t lookUp(uint64_t Address) const {
    uint64_t Entry = Root | gputaint::abi::ChildTable;
    for (uint32_t Level = 0; Entry & gputaint::abi::ChildTable; ++Level)
      Entry = reinterpret_cast<const uint64_t *>(
          Entry - 1)[(Address >> gputaint::abi::DirectoryShift[Level + 1]) %
                     gputaint::abi::directoryEntries(Level)];
    return Entry;
  }

  bool rootIsEmpty() const {
    return Device.Blocks.front() == std::vector<uint64_t>(Device.Blocks.front().size());
  }

  MemoryDriver Device;
  uint64_t Root = Device.allocate(gputaint::abi::directoryEntries(0) * 8);
  Directory Subject{Device, Root};
};

} // namespace

TEST_F(DirectoryTest, FindsEachRangeToTheByte) {
  std::mt19937_64 Random(1);
  struct Range {
    uint64_t Begin, Size, Region;
  };
  std::vector<Range> Ranges;
  for (uint64_t At = (uint64_t(1) << 46) - 77, I = 1; I <= 400; ++I) {
    At += Random() % 2 * (Random() % 5000);
    Ranges.push_back({At, 1 + (Random() % (uint64_t(2) << Random() % 37)), 8 * I});
    At += Ranges.back().Size;
    ASSERT_TRUE(Subject.assign(Ranges.back().Begin, Ranges.back().Size, 8 * I));
  }
  std::shuffle(Ranges.begin(), Ranges.end(), Random);
  for (auto [Begin, Size, Region] : Ranges) {
    for (uint64_t Inside : {Begin, Begin + (Random() % Size), Begin + Size - 1})
      ASSERT_EQ(lookUp(Inside), Region);
    ASSERT_NE(lookUp(Begin - 1), Region);
    ASSERT_NE(lookUp(Begin + Size), Region);
    ASSERT_TRUE(Subject.assign(Begin, Size, 0));
    ASSERT_EQ(lookUp(Begin), 0U);
  }
  EXPECT_TRUE(rootIsEmpty());
}

TEST_F(DirectoryTest, RecoversFromRunningOutOfMemory) {
  Device.Limit = 3;
  EXPECT_FALSE(Subject.assign(0x123456789, 100, 8));
  EXPECT_TRUE(Subject.assign(0x123456789, 100, 0));
  EXPECT_TRUE(rootIsEmpty());
}

TEST_F(DirectoryTest, RefusesAddressesBeyondItsReach) {
  EXPECT_FALSE(Subject.assign((uint64_t(1) << 50) - 1, 2, 8));
}
