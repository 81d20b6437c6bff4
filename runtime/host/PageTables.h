//===- PageTables.h - Which page has which shadow ---------------*- C++ -*-===//
//
// The taint map divides addresses into pages of 2 MiB. Each page that an
// allocation overlaps has a shadow in device memory: its bitmap and its notes.
// All other pages share one shadow, that of unknown memory.
//
//    Tables[512]        a table               shadows
//    +-------+        +---------+        +--------+-------+
//    |   *---+------> |    *----+------> | bitmap | notes |  a known page
//    +-------+        +---------+        +--------+-------+
//    |   *---+--+     |    *----+---+    +--------+-------+
//    +-------+  |     +---------+   +--> | zeros  | notes |  unknown memory
//               +---> the unknown --+    +--------+-------+
//                     table
//
// Adding or removing a range reserves or frees device memory at once, so that a
// lack of memory shows at the program's own call. Most writes to the device
// wait for flush(), which lets many allocations share them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PAGETABLES_H
#define GPUTAINT_RUNTIME_HOST_PAGETABLES_H

#include "runtime/host/Guards.h"
#include "runtime/host/Slabs.h"

#include <array>

namespace gputaint {

/// The first level of the map: the device address of each table.
using TableList = std::array<uint64_t, abi::TableCount>;

/// Keeps the map's tables and decides which page has which shadow. A function
/// that returns false or std::nullopt has met a device error, or found no room
/// on the device.
class PageTables {
public:
  PageTables(VendorApi &Vendor, Slabs &Shadows, const Guards &ByteGuards)
      : Vendor(Vendor), Shadows(Shadows), ByteGuards(ByteGuards) {}

  /// Allocates, on the first member, the table and the shadow of unknown
  /// memory, and tables for the pages that are known already. Earlier tables
  /// are forgotten and not freed, since their device is being reset.
  bool allocateTables();
  /// Makes sure that \p Address is covered by a real table, and not by the
  /// shared table of unknown memory.
  bool addTable(uint64_t Address);

  /// Gives the pages of \p Range a clean shadow on the device \p Ordinal, if
  /// they have none.
  bool add(ByteRange Range, int Ordinal);
  /// Undoes one add(). The range must be clean by now, except in pages that it
  /// covers wholly. Pass \p IsReused if a later add() overlaps it, so that the
  /// newer allocation keeps its origins.
  void remove(ByteRange Range, bool IsReused = false);
  /// Makes the next flush() write the guards of \p Range.
  void guardsChanged(ByteRange Range);
  /// Moves the shadows that lie on the device \p From to the device \p To.
  bool evacuate(int From, int To);

  /// Records that kernels may now put pages on the map themselves, and that the
  /// device heap may use the unallocated bytes of any page.
  void shareWithHeap() {
    HasHeap = true;
    IdlePages.clear();
  }
  /// Returns a clean shadow whose bytes are all guarded as unknown, for a
  /// kernel to install when its `malloc` reaches a new page.
  std::optional<PageShadow> takeSpare(int Ordinal);

  bool hasNewTables() const { return !BlankTables.empty(); }
  /// Whether flush() has anything to write.
  bool isBehind() const { return !Changed.empty() || hasNewTables(); }
  /// Brings the device's tables and shadows up to date.
  bool flush();

  /// readTaint(), trimClean() and readOrigins() read the device, so call
  /// flush() first.
  std::optional<TaintBitmap> readTaint(ByteRange Range);
  /// Returns \p Range without the clean pages at its two ends. It reads one
  /// page's taint at a time, and so needs little memory.
  std::optional<ByteRange> trimClean(ByteRange Range);
  std::optional<std::vector<uint32_t>> readOrigins(ByteRange Range);

  const TableList &tables() const { return Tables; }
  uint64_t unknownTable() const { return UnknownTable; }
  uint64_t unknownEntry() const { return Unknown.entry(); }

private:
  struct Page {
    PageShadow Shadow;
    /// How many added ranges overlap the page.
    uint32_t Users = 0;
    /// The page's entry in the device's table, or 0 if its shadow has not been
    /// cleaned and installed yet.
    uint64_t Entry = 0;
    /// Whether the shadow is a spare that a kernel installed. It then belongs
    /// to the heap, and is not given back with the page.
    bool IsBorrowed = false;
  };

  uint64_t entryAddress(uint64_t Number) const;
  /// Reads a page's shadow from the device's table, where a kernel may have
  /// installed one that the host does not know.
  std::optional<PageShadow> installedShadow(uint64_t Number);
  std::optional<PageShadow> shadowOf(uint64_t Number);
  void dropPage(uint64_t Number);

  bool writeBlankTables();
  bool cleanNewPages();
  bool writeNotes(const Page &P, ByteRange Part);
  bool writeEntries();

  VendorApi &Vendor;
  Slabs &Shadows;
  const Guards &ByteGuards;
  const abi::Layout Map = Shadows.layout();

  TableList Tables{};
  uint64_t UnknownTable = 0;
  PageShadow Unknown;
  /// The known pages by number, which is the address divided by abi::PageBytes.
  std::map<uint64_t, Page> Pages;
  /// Pages that have no user, oldest first. A few stay on the map, since the
  /// next small allocation is likely to be in one of them.
  std::vector<uint64_t> IdlePages;
  bool HasHeap = false;

  /// \name What flush() has to write
  /// @{
  std::vector<uint64_t> BlankTables;
  /// The blocks whose guards, or whose pages' entries, may have changed.
  RangeSet Changed;
  /// The bytes that have been freed, whose origins must be cleared.
  RangeSet Freed;
  /// @}
};

} // namespace gputaint

#endif
