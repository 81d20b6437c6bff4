//===- PageTables.h - Which page has which shadow ---------------*- C++ -*-===//
//
// Adding or removing a range reserves or frees device memory at once, so that a
// lack of it shows at the program's own call. The writes to the device wait for
// flush(), which lets many allocations share them.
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

/// A function that returns false or nothing met a device error, or found no
/// room on the device.
class PageTables {
public:
  PageTables(VendorApi &Vendor, Slabs &Shadows, const Guards &ByteGuards)
      : Vendor(Vendor), Shadows(Shadows), ByteGuards(ByteGuards) {}

  /// Allocates the table and the shadow of unknown memory, and a table for the
  /// pages that are known, on the first device. Any earlier ones are forgotten.
  bool allocateTables();
  /// Makes sure that \p Address has a table of its own.
  bool addTable(uint64_t Address);

  /// Gives the pages of \p Range a clean shadow on the device \p Ordinal, if
  /// they have none.
  bool add(ByteRange Range, int Ordinal);
  /// Takes back one add(). The bits of the range must be clear by now, unless
  /// it covers whole pages. With \p IsReused, a later add() overlaps it, whose
  /// origins must stay.
  void remove(ByteRange Range, bool IsReused = false);
  void guardsChanged(ByteRange Range);
  /// Moves the shadows that lie on the device \p From to the device \p To.
  bool evacuate(int From, int To);

  /// From now on, kernels may put pages on the map themselves, and may use any
  /// page's gaps for their heap.
  void shareWithHeap() {
    HasHeap = true;
    IdlePages.clear();
  }
  /// Takes a clean shadow whose bytes are all unknown, for a kernel to install.
  std::optional<PageShadow> takeSpare(int Ordinal);

  bool hasNewTables() const { return !BlankTables.empty(); }
  bool isBehind() const { return !Changed.empty() || hasNewTables(); }
  /// Brings the device's tables and shadows up to date.
  bool flush();

  /// These read the device, which must be up to date.
  std::optional<TaintBitmap> readTaint(ByteRange Range);
  /// Returns \p Range without the pages at its ends in which it is clean. It
  /// holds only one page's taint at a time.
  std::optional<ByteRange> trimClean(ByteRange Range);
  std::optional<std::vector<uint32_t>> readOrigins(ByteRange Range);

  const TableList &tables() const { return Tables; }
  uint64_t unknownTable() const { return UnknownTable; }
  uint64_t unknownEntry() const { return Unknown.entry(); }

private:
  struct Page {
    PageShadow Shadow;
    /// How many ranges overlap it.
    uint32_t Users = 0;
    /// What the device's table holds for it, or 0 if the shadow is yet to be
    /// cleaned and installed.
    uint64_t Entry = 0;
    /// Whether a kernel installed the shadow, which then is the heap's.
    bool IsBorrowed = false;
  };

  uint64_t entryAddress(uint64_t Number) const;
  /// The shadow that the device's table gives a page, which a kernel may have
  /// installed.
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
  /// By number, which is the address divided by abi::PageBytes.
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
  /// The freed bytes, whose origins are stale.
  RangeSet Freed;
  /// @}
};

} // namespace gputaint

#endif
