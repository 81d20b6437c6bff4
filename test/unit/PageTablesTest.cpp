// Tests the taint map's pages, slabs and guards, on a fake device that is ordinary host memory.

#include "runtime/host/PageTables.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <sys/mman.h>

using namespace gputaint;
using namespace gputaint::abi;

namespace {

/// Device memory is host memory here. It comes dirty, and aligned to no more than the system's page.
struct FakeVendorApi final : VendorApi {
  ~FakeVendorApi() override {
    while (!Blocks.empty())
      FakeVendorApi::discard(Blocks.begin()->first);
  }
  uint64_t allocate(uint64_t Size, int = FirstMember) override {
    if (used() + Size > Capacity)
      return 0;
    void *Block = mmap(nullptr, Size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (IsDirty)
      std::memset(Block, 0xa5, Size);
    return Blocks.emplace(reinterpret_cast<uint64_t>(Block), Size).first->first;
  }
  void discard(uint64_t Address, int = FirstMember) override {
    munmap(reinterpret_cast<void *>(Address), Blocks.extract(Address).mapped());
  }
  bool read(void *To, uint64_t From, uint64_t Size, int = FirstMember) override {
    return std::memcpy(To, checked(From, Size), Size) != nullptr;
  }
  bool write(uint64_t To, const void *From, uint64_t Size, int = FirstMember) override {
    return std::memcpy(checked(To, Size), From, Size) != nullptr;
  }
  bool fill(uint64_t To, uint8_t Byte, uint64_t Size, int = FirstMember) override {
    return std::memset(checked(To, Size), Byte, Size) != nullptr;
  }
  std::vector<int> members() override { return {0}; }

  int current() override { return 0; }
  Role open(int, bool) override { return Role::Unusable; }
  void close(int) override {}
  bool zeroArray(uint64_t) override { return false; }
  bool zeroIn(Stream, uint64_t, uint64_t) override { return false; }
  bool zeroPhysical(void *, uint64_t, int) override { return false; }
  unsigned processorCount() override { return 0; }
  uint32_t *allocateMappedWords(uint64_t) override { return nullptr; }
  void growStacks(int) override {}
  void releaseDiscarded(int) override {}
  void releaseAsync(uint64_t, int) override {}
  bool serve(const Request &, Stream) override { return false; }
  bool serveNow(const Request &, int) override { return false; }
  bool synchronize(Stream) override { return false; }
  WaitResult synchronizeContext(int, bool) override { return WaitResult::Failed; }
  uint64_t symbolAddress(const void *, int) override { return 0; }
  uint64_t mappedAddress(const void *) override { return 0; }
  bool isDeviceMemory(const void *) override { return false; }
  uint64_t heapSize(int) override { return 0; }
  bool isCapturing(Stream) override { return false; }
  void watchClosedCode() override {}
  std::vector<std::pair<std::string, std::string>> closedCodeInUse(bool) override { return {}; }

  /// As with a vendor, an access must lie in one block.
  void *checked(uint64_t Address, uint64_t Size) {
    ++Accesses;
    auto [Begin, Length] = *std::prev(Blocks.upper_bound(Address));
    EXPECT_LE(Address + Size, Begin + Length);
    return reinterpret_cast<void *>(Address);
  }
  uint64_t used() const {
    uint64_t Total = 0;
    for (auto [Begin, Size] : Blocks)
      Total += Size;
    return Total;
  }

  std::map<uint64_t, uint64_t> Blocks;
  uint64_t Capacity = UINT64_MAX, Accesses = 0;
  bool IsDirty = true;
};

constexpr Guard Forbidden{.Reported = true, .Kind = GuardKind::Forbidden};
/// The ranges lie on both sides of the end of a table.
constexpr uint64_t Base = (uint64_t(5) << TableShift) - (8 * PageBytes);

struct PageTablesTest : testing::Test {
  void SetUp() override { ASSERT_TRUE(Pages.allocateTables()); }

  bool add(ByteRange Range, Guard Of = {}) {
    if (!Pages.add(Range, 0))
      return false;
    ByteGuards.assign(Range, Of);
    return true;
  }
  void remove(ByteRange Range) {
    ByteGuards.assign(Range, std::nullopt);
    Pages.remove(Range);
    Shadows.trim();
  }

  /// These look an address up as a kernel does.
  uint64_t entryOf(uint64_t Address) const {
    uint64_t Table = Pages.tables()[tableIndex(Address)];
    EXPECT_EQ(Table % TableBytes, 0U);
    return reinterpret_cast<const uint64_t *>(Table)[pageIndex(Address)];
  }
  PageNotes &notesAt(uint64_t Address) const {
    return *reinterpret_cast<PageNotes *>(OneBit.notesOf(entryOf(Address)));
  }
  bool isTainted(uint64_t Address) const {
    const auto *Bitmap = reinterpret_cast<const uint32_t *>(OneBit.bitmapOf(entryOf(Address)));
    return Bitmap[Address % PageBytes / BytesPerWord] >> Address % BytesPerWord & 1;
  }
  bool has(uint32_t GuardWord::*Flag, uint64_t Address) const {
    uint16_t OfBlock = notesAt(Address).Guards[blockIndex(Address)];
    const GuardPattern &Pattern = ByteGuards.patterns()[OfBlock % GuardPatterns];
    return Pattern.Words[Address % BlockBytes / BytesPerWord].*Flag >> Address % BytesPerWord & 1;
  }

  FakeVendorApi Device;
  Slabs Shadows{Device, OneBit};
  Guards ByteGuards;
  PageTables Pages{Device, Shadows, ByteGuards};
};

TEST_F(PageTablesTest, EachByteHasTheGuardOfItsRange) {
  std::mt19937_64 Random(1);
  RangeMap<int> Model;
  std::vector<ByteRange> Live, Seen;
  for (int Step = 1; Step <= 400; ++Step) {
    uint64_t Begin = Base + (Random() % 16 * PageBytes) + (Random() % 3000) - 1500;
    ByteRange New{Begin, Begin + 1 + (Random() % (Step % 9 ? 600 : 3 * PageBytes))};
    if (!Model.overlaps(New)) {
      ASSERT_TRUE(add(New, Step % 3 ? Guard() : Forbidden));
      Model.assign(New, Step);
      Live.push_back(New);
      Seen.push_back(New);
    } else {
      std::swap(Live[Random() % Live.size()], Live.back());
      remove(Live.back());
      Model.erase(Live.back());
      Live.pop_back();
    }
    if (Step % 7 != 0)
      continue;
    ASSERT_TRUE(Pages.flush());
    std::map<uint64_t, uint64_t> PageOfBitmap;
    for (auto [First, End] : Seen)
      for (uint64_t At : {First - 1, First, (First + End) / 2, End - 1, End}) {
        const int *Owner = Model.find(At);
        ASSERT_FALSE(isTainted(At));
        ASSERT_EQ(has(&GuardWord::StayClean, At), !Owner) << "step " << Step;
        ASSERT_EQ(has(&GuardWord::Reported, At), !Owner || *Owner % 3 == 0) << "step " << Step;
        if (!Owner)
          continue;
        ASSERT_TRUE(*Owner % 3 != 0 || entryOf(At) & AlwaysChecked);
        ASSERT_EQ(PageOfBitmap.emplace(OneBit.bitmapOf(entryOf(At)), At / PageBytes).first->second,
                  At / PageBytes);
      }
  }
}

TEST_F(PageTablesTest, WritesWaitForAFlush) {
  for (uint64_t At = Base; At < Base + PageBytes; At += 512)
    ASSERT_TRUE(add({At, At + 100}));
  EXPECT_EQ(Device.Accesses, 0U);
  ASSERT_TRUE(Pages.flush());
  EXPECT_LT(Device.Accesses, 12U);
}

TEST_F(PageTablesTest, FreedBytesLoseTheirOrigins) {
  ASSERT_TRUE(add({Base, Base + 512}) && add({Base + 512, Base + 1024}) && Pages.flush());
  std::fill_n(notesAt(Base).Origins, 4, 7);
  remove({Base, Base + 512});
  ASSERT_TRUE(add({Base, Base + 512}) && Pages.flush());
  EXPECT_EQ(Pages.readOrigins({Base, Base + 1024}), (std::vector<uint32_t>{0, 0, 7, 7}));
}

TEST_F(PageTablesTest, ALargeRangeCostsLittleAndGivesItBack) {
  Device.IsDirty = false;
  ASSERT_TRUE(add({Base + (8 * PageBytes), Base + (9 * PageBytes)}));
  const ByteRange Large{Base + (16 * PageBytes), Base + (2016 * PageBytes)};
  uint64_t Before = Device.used();
  ASSERT_TRUE(add(Large));
  // Here each slab also needs room to be aligned.
  EXPECT_LT(Device.used() - Before, (Large.End - Large.Begin) / 1000 * 152);
  remove(Large);
  EXPECT_LE(Device.used(), Before + (2 * PageBytes));

  Device.Capacity = Device.used() + (20 * PageBytes);
  EXPECT_FALSE(add(Large));
  EXPECT_TRUE(add({Large.Begin, Large.Begin + (50 * PageBytes)}));
}

TEST(Slabs, LabelsTakeLessThan105Percent) {
  for (uint64_t AtOnce : {1, 2000}) {
    FakeVendorApi Device;
    Device.IsDirty = false;
    Slabs Subject(Device, WithLabels);
    for (uint64_t Page = 0; Page < 2000; ++Page) {
      ASSERT_TRUE(Page % AtOnce != 0 || Subject.reserve(AtOnce, 0));
      PageShadow Shadow = Subject.take(0);
      ASSERT_EQ(WithLabels.bitmapOf(Shadow.entry()), Shadow.Bitmap);
      ASSERT_EQ(WithLabels.notesOf(Shadow.entry()), Shadow.Notes);
    }
    // A vendor aligns a slab by itself, and rounds it up to whole pages.
    uint64_t Pages = 0;
    for (auto [Begin, Size] : Device.Blocks)
      Pages += (Size / (PageBytes + sizeof(PageNotes))) + 1;
    EXPECT_LT(Pages, 2100U);
  }
}

TEST(Guards, PatternsRunOutAndComeBack) {
  Guards Subject;
  Subject.assign({0, GuardPatterns * BlockBytes}, Guard());
  uint64_t Block = 0;
  for (uint64_t Begin = 1; Begin < BlockBytes; ++Begin)
    for (uint64_t End = Begin + 1; End < BlockBytes; ++End)
      if (ByteRange Range{Block + Begin, Block + End}; Subject.hasRoomFor(Range)) {
        Subject.assign(Range, Forbidden);
        Block += BlockBytes;
      }
  EXPECT_GT(Block / BlockBytes, GuardPatterns - 16);
  EXPECT_LE(Subject.patterns().size(), GuardPatterns);
  EXPECT_FALSE(Subject.hasRoomFor({Block + 1, Block + 2}));
  EXPECT_TRUE(Subject.hasRoomFor({Block, Block + BlockBytes}));

  Subject.assign({0, Block}, Guard());
  for (uint64_t Begin = 200; Begin < 250; ++Begin, Block -= BlockBytes) {
    ASSERT_TRUE(Subject.hasRoomFor({Block + Begin, Block + 255}));
    Subject.assign({Block + Begin, Block + 255}, Forbidden);
    uint16_t OfBlock = 0;
    Subject.encode(Block, {&OfBlock, 1});
    const GuardWord &Word = Subject.patterns()[OfBlock % GuardPatterns].Words[Begin / BytesPerWord];
    ASSERT_EQ(std::countr_zero(Word.Reported), int(Begin % BytesPerWord));
  }
}

} // namespace
