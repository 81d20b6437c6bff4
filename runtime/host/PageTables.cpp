//===- PageTables.cpp - Which page has which shadow -----------------------===//

#include "runtime/host/PageTables.h"

#include <cassert>
#include <memory>
#include <ranges>
#include <utility>

namespace gputaint {

using abi::BlockBytes;
using abi::PageBytes;

namespace {

constexpr size_t MaxIdlePages = 4;

/// Returns the numbers of the pages that \p Range overlaps.
auto pagesOf(ByteRange Range) {
  return std::views::iota(Range.Begin / PageBytes,
                          (Range.End + PageBytes - 1) / PageBytes);
}

ByteRange rangeOfPage(uint64_t Number) {
  return {Number * PageBytes, (Number + 1) * PageBytes};
}

ByteRange partInPage(ByteRange Range, uint64_t Number) {
  return {std::max(Range.Begin, Number * PageBytes),
          std::min(Range.End, (Number + 1) * PageBytes)};
}

ByteRange wholeBlocks(ByteRange Range) {
  return {Range.Begin / BlockBytes * BlockBytes,
          (Range.End + BlockBytes - 1) / BlockBytes * BlockBytes};
}

uint64_t originAddress(PageShadow Shadow, uint64_t Address) {
  return Shadow.Notes + offsetof(abi::PageNotes, Origins) +
         (abi::blockIndex(Address) * sizeof(uint32_t));
}

uint64_t guardAddress(PageShadow Shadow, uint64_t Address) {
  return Shadow.Notes + offsetof(abi::PageNotes, Guards) +
         (abi::blockIndex(Address) * sizeof(uint16_t));
}

/// Cleans \p Shadow, and gives each of its blocks the guard \p BlockGuard.
bool initialize(VendorApi &Vendor, abi::Layout Map, PageShadow Shadow,
                uint16_t BlockGuard) {
  auto Notes = std::make_unique<abi::PageNotes>();
  std::ranges::fill(Notes->Guards, BlockGuard);
  return Vendor.fill(Shadow.Bitmap, 0, Map.bitmapBytes()) &&
         Vendor.write(Shadow.Notes, Notes.get(), sizeof *Notes);
}

} // namespace

bool PageTables::allocateTables() {
  int Home = Vendor.members().front();
  UnknownTable =
      allocateAligned(Vendor, abi::TableBytes, abi::TableBytes).Begin;
  if (!UnknownTable || !Shadows.reserve(1, Home))
    return false;
  Unknown = Shadows.take(Home);
  Tables.fill(UnknownTable);
  BlankTables = {UnknownTable};
  HasHeap = false;
  return std::ranges::all_of(Pages, [&](auto &Each) {
    auto &[Number, P] = Each;
    // An installed page keeps the contents of its shadow, but the new table
    // does not have its entry yet.
    if (P.Entry)
      P.Entry = unknownEntry();
    Changed.assign(rangeOfPage(Number), true);
    return addTable(Number * PageBytes);
  });
}

bool PageTables::addTable(uint64_t Address) {
  uint64_t &Table = Tables[abi::tableIndex(Address)];
  if (Table != UnknownTable)
    return true;
  uint64_t New =
      allocateAligned(Vendor, abi::TableBytes, abi::TableBytes).Begin;
  if (New)
    BlankTables.push_back(Table = New);
  return New != 0;
}

bool PageTables::add(ByteRange Range, int Ordinal) {
  assert(Range.End <= uint64_t(1) << abi::AddressBits);
  uint64_t Missing = 0;
  for (uint64_t Number : pagesOf(Range)) {
    if (!addTable(Number * PageBytes))
      return false;
    Missing += !Pages.contains(Number);
  }
  if (!Shadows.reserve(Missing, Ordinal))
    return false;
  for (uint64_t Number : pagesOf(Range)) {
    auto [Entry, IsNew] = Pages.try_emplace(Number);
    if (IsNew)
      Entry->second.Shadow = Shadows.take(Ordinal);
    if (Entry->second.Users++ == 0)
      std::erase(IdlePages, Number);
  }
  guardsChanged(Range);
  return true;
}

void PageTables::remove(ByteRange Range, bool IsReused) {
  guardsChanged(Range);
  if (!IsReused)
    Freed.assign(Range, true);
  for (uint64_t Number : pagesOf(Range)) {
    Page &P = Pages.at(Number);
    if (--P.Users != 0)
      continue;
    // A page that the range covered wholly can go at once. Any other may hold
    // blocks of the heap, and so stays for good if there is a heap.
    if (partInPage(Range, Number) == rangeOfPage(Number))
      dropPage(Number);
    else if (!HasHeap)
      IdlePages.push_back(Number);
  }
  for (; IdlePages.size() > MaxIdlePages; IdlePages.erase(IdlePages.begin()))
    dropPage(IdlePages.front());
}

void PageTables::dropPage(uint64_t Number) {
  Page P = Pages.extract(Number).mapped();
  if (!P.IsBorrowed)
    Shadows.giveBack(P.Shadow);
  // This write cannot wait for flush(), since the shadow may be freed or given
  // to another page before then.
  if (uint64_t Entry = unknownEntry(); P.Entry)
    Vendor.write(entryAddress(Number), &Entry, sizeof Entry);
  Changed.erase(rangeOfPage(Number));
  Freed.erase(rangeOfPage(Number));
}

void PageTables::guardsChanged(ByteRange Range) {
  Changed.assign(wholeBlocks(Range), true);
}

bool PageTables::evacuate(int From, int To) {
  std::erase_if(IdlePages, [&](uint64_t Number) {
    dropPage(Number);
    return true;
  });
  std::vector<char> Buffer(Map.bitmapBytes());
  auto Move = [&](uint64_t Target, uint64_t Source, uint64_t Size) {
    return Vendor.read(Buffer.data(), Source, Size) &&
           Vendor.write(Target, Buffer.data(), Size);
  };
  for (auto &[Number, P] : Pages) {
    if (Shadows.ownerOf(P.Shadow) != From)
      continue;
    if (!Shadows.reserve(1, To))
      return false;
    PageShadow Old = std::exchange(P.Shadow, Shadows.take(To));
    P.IsBorrowed = false;
    Changed.assign(rangeOfPage(Number), true);
    if (P.Entry && (!Move(P.Shadow.Bitmap, Old.Bitmap, Map.bitmapBytes()) ||
                    !Move(P.Shadow.Notes, Old.Notes, sizeof(abi::PageNotes))))
      return false;
  }
  return true;
}

std::optional<PageShadow> PageTables::takeSpare(int Ordinal) {
  if (!Shadows.reserve(1, Ordinal))
    return std::nullopt;
  PageShadow Spare = Shadows.take(Ordinal);
  if (!initialize(Vendor, Map, Spare, ByteGuards.unknownGuard()))
    return std::nullopt;
  return Spare;
}

uint64_t PageTables::entryAddress(uint64_t Number) const {
  uint64_t Address = Number * PageBytes;
  return Tables[abi::tableIndex(Address)] +
         (abi::pageIndex(Address) * sizeof(uint64_t));
}

std::optional<PageShadow> PageTables::installedShadow(uint64_t Number) {
  uint64_t Entry = 0;
  if (!Vendor.read(&Entry, entryAddress(Number), sizeof Entry))
    return std::nullopt;
  return PageShadow{Map.bitmapOf(Entry), Map.notesOf(Entry)};
}

std::optional<PageShadow> PageTables::shadowOf(uint64_t Number) {
  auto Found = Pages.find(Number);
  return Found == Pages.end() ? installedShadow(Number) : Found->second.Shadow;
}

/// Tables and shadows are written before the entries that point to them, since
/// a running kernel may look at any time.
bool PageTables::flush() {
  if (!writeBlankTables() || !cleanNewPages())
    return false;
  bool Succeeded = true;
  Changed.forEach([&](ByteRange Blocks, bool) {
    for (uint64_t Number : pagesOf(Blocks))
      Succeeded =
          Succeeded && writeNotes(Pages.at(Number), partInPage(Blocks, Number));
  });
  if (!Succeeded || !writeEntries())
    return false;
  Changed.clear();
  Freed.clear();
  return true;
}

bool PageTables::writeBlankTables() {
  if (BlankTables.empty())
    return true;
  std::vector<uint64_t> Blank(abi::PagesPerTable, unknownEntry());
  for (uint64_t Table : BlankTables)
    if ((Table == UnknownTable &&
         !initialize(Vendor, Map, Unknown, ByteGuards.unknownGuard())) ||
        !Vendor.write(Table, Blank.data(), abi::TableBytes))
      return false;
  BlankTables.clear();
  return true;
}

/// Zeroes the shadows of the pages that have not been installed yet. If a
/// kernel has installed a shadow for its heap in such a page, the page adopts
/// that one.
bool PageTables::cleanNewPages() {
  bool Succeeded = true;
  // Adjacent shadows are zeroed together.
  RangeSet Zeros;
  std::set<uint64_t> New;
  Changed.forEach([&](ByteRange Blocks, bool) {
    for (uint64_t Number : pagesOf(Blocks))
      if (!Pages.at(Number).Entry)
        New.insert(Number);
  });
  for (uint64_t Number : New) {
    Page &P = Pages.at(Number);
    bool MayHoldHeap = HasHeap && !ByteGuards.gaps(rangeOfPage(Number)).empty();
    std::optional Installed = MayHoldHeap ? installedShadow(Number) : Unknown;
    if (!Installed)
      return false;
    if (Installed->Bitmap != Unknown.Bitmap) {
      Shadows.giveBack(std::exchange(P.Shadow, *Installed));
      P.IsBorrowed = true;
      P.Entry = Installed->entry();
      continue;
    }
    Zeros.assign({P.Shadow.Bitmap, P.Shadow.Bitmap + Map.bitmapBytes()}, true);
    Zeros.assign({P.Shadow.Notes, P.Shadow.Notes + sizeof(abi::PageNotes)},
                 true);
    Changed.assign(rangeOfPage(Number), true);
    Freed.erase(rangeOfPage(Number));
  }
  Zeros.forEach([&](ByteRange Run, bool) {
    for (ByteRange Part : Shadows.splitAtSlabs(Run))
      Succeeded =
          Succeeded && Vendor.fill(Part.Begin, 0, Part.End - Part.Begin);
  });
  return Succeeded;
}

/// Writes the guards, and clears the origins of freed bytes, in \p Part, which
/// consists of whole guard blocks of the page \p P.
bool PageTables::writeNotes(const Page &P, ByteRange Part) {
  bool Succeeded = true;
  // A block that the freed bytes share with others keeps its origin.
  Freed.forEach(Part, [&](ByteRange Stale, bool) {
    uint64_t First = (Stale.Begin + BlockBytes - 1) / BlockBytes,
             End = Stale.End / BlockBytes;
    if (First < End)
      Succeeded =
          Succeeded && Vendor.fill(originAddress(P.Shadow, First * BlockBytes),
                                   0, (End - First) * sizeof(uint32_t));
  });
  std::vector<uint16_t> Encoded((Part.End - Part.Begin) / BlockBytes);
  ByteGuards.encode(Part.Begin, Encoded);
  bool IsAsCleaned =
      !P.Entry && std::ranges::count(Encoded, 0) == std::ssize(Encoded);
  return Succeeded &&
         (IsAsCleaned || Vendor.write(guardAddress(P.Shadow, Part.Begin),
                                      Encoded.data(), Encoded.size() * 2));
}

bool PageTables::writeEntries() {
  // The entries to write, grouped into adjacent runs, each with its address.
  std::vector<std::pair<uint64_t, std::vector<uint64_t>>> Runs;
  Changed.forEach([&](ByteRange Blocks, bool) {
    for (uint64_t Number : pagesOf(Blocks)) {
      Page &P = Pages.at(Number);
      // A page with guarded bytes is always checked. A store of a secret to a
      // byte that is tainted already changes no bit, but is still a leak. That
      // holds even where leaks are withheld, since gputaint_mark() can taint
      // such bytes.
      uint64_t Entry =
          P.Shadow.entry(ByteGuards.reportsIn(rangeOfPage(Number)));
      if (std::exchange(P.Entry, Entry) == Entry)
        continue;
      uint64_t At = entryAddress(Number);
      if (Runs.empty() || At % abi::TableBytes == 0 ||
          Runs.back().first + (Runs.back().second.size() * sizeof Entry) != At)
        Runs.emplace_back(At, std::vector<uint64_t>());
      Runs.back().second.push_back(Entry);
    }
  });
  return std::ranges::all_of(Runs, [&](const auto &Run) {
    return Vendor.write(Run.first, Run.second.data(),
                        Run.second.size() * sizeof(uint64_t));
  });
}

std::optional<TaintBitmap> PageTables::readTaint(ByteRange Range) {
  uint64_t Skipped = Range.Begin % abi::bytesPerWord(Map),
           First = Range.Begin - Skipped, Size = Range.End - Range.Begin;
  TaintBitmap Whole(Skipped + Size, Map);
  for (uint64_t Number : pagesOf(Range)) {
    auto [Begin, End] = partInPage({First, Range.End}, Number);
    std::optional Shadow = shadowOf(Number);
    if (!Shadow ||
        !Vendor.read(Whole.words() + abi::wordsFor(Map, Begin - First),
                     Shadow->Bitmap + abi::wordOffset(Map, Begin % PageBytes),
                     abi::wordsFor(Map, End - Begin) * sizeof(uint32_t)))
      return std::nullopt;
  }
  if (Skipped != 0 || Size % abi::bytesPerWord(Map) != 0)
    return Whole.slice(Skipped, Size);
  return Whole;
}

std::optional<ByteRange> PageTables::trimClean(ByteRange Range) {
  for (bool AtFront : {true, false})
    while (Range.End - Range.Begin > PageBytes) {
      ByteRange Part = partInPage(
          Range, (AtFront ? Range.Begin : Range.End - 1) / PageBytes);
      std::optional Taint = readTaint(Part);
      if (!Taint)
        return std::nullopt;
      if (Taint->any())
        break;
      Range = AtFront ? ByteRange{Part.End, Range.End}
                      : ByteRange{Range.Begin, Part.Begin};
    }
  return Range;
}

std::optional<std::vector<uint32_t>> PageTables::readOrigins(ByteRange Range) {
  ByteRange Blocks = wholeBlocks(Range);
  std::vector<uint32_t> Origins((Blocks.End - Blocks.Begin) / BlockBytes);
  for (uint64_t Number : pagesOf(Blocks)) {
    auto [Begin, End] = partInPage(Blocks, Number);
    std::optional Shadow = shadowOf(Number);
    if (!Shadow || !Vendor.read(&Origins[(Begin - Blocks.Begin) / BlockBytes],
                                originAddress(*Shadow, Begin),
                                (End - Begin) / BlockBytes * sizeof(uint32_t)))
      return std::nullopt;
  }
  return Origins;
}

} // namespace gputaint
