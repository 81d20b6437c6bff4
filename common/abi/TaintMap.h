//===- TaintMap.h - The taint of global memory ------------------*- C++ -*-===//
//
// The taint map has one bit for each byte of global memory that kernels can
// reach. An address finds its bit in three steps, with no search and no branch:
//
//     47       39 38             21 20               5 4      0
//    +-----------+-----------------+------------------+--------+
//    |   table   |      page       |       word       |  bit   |
//    +-----------+-----------------+------------------+--------+
//          |              |                  |
//    ModuleLink::Tables -> a table's entry -> the page's bitmap
//
// Tables and bitmaps are aligned to their own size, so each step only replaces
// the low bits of the address that the previous step found. Those low bits of
// an entry are therefore free to hold two more facts: the distance to the
// page's notes, and the flag AlwaysChecked.
//
// Every table and every entry is valid, so any address is safe to look up.
// Pages that the runtime does not know share one bitmap, which stays zero. No
// two known pages share one.
//
// In a program that is built with labels, the map has a byte for each byte, and
// the low 21 bits of an address pick it. All else is the same, so a Layout
// holds the few figures that differ. Labels.h says what such a byte means.
//
// A page is divided into guard blocks of 256 bytes, and its PageNotes hold two
// facts about each. The origin says which store last tainted a byte there, and
// the host builds the routes of findings from it. The guard says what else a
// store there must do, such as report a leak. A store looks at the notes only
// if it changes a bit, or if the page's entry has the flag AlwaysChecked.
//
// Device addresses are uint64_t here, so that the host cannot dereference them.
// docs/design/taint-map.md explains the design, with an example.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_TAINTMAP_H
#define GPUTAINT_COMMON_ABI_TAINTMAP_H

#include <stdint.h>

namespace gputaint::abi {

/// The map covers the addresses below 2 to this power. Higher bits are ignored.
constexpr uint32_t AddressBits = 48;
constexpr uint32_t TableShift = 39, PageShift = 21;
constexpr uint32_t TableCount = 1U << (AddressBits - TableShift),
                   PagesPerTable = 1U << (TableShift - PageShift);
constexpr uint64_t PageBytes = uint64_t(1) << PageShift;

/// How many bytes of memory one 32-bit word of a bitmap covers.
constexpr uint32_t BytesPerWord = 32;
constexpr uint32_t TableBytes = PagesPerTable * sizeof(uint64_t);

/// The most bytes that one update of the map covers. Longer stores are split.
constexpr uint32_t MaxAccessBytes = 16;

constexpr uint32_t tableIndex(uint64_t Address) {
  return uint32_t(Address >> TableShift) % TableCount;
}
constexpr uint32_t pageIndex(uint64_t Address) {
  return uint32_t(Address >> PageShift) % PagesPerTable;
}
/// Returns a word in which the lowest \p Count bits are set. \p Count is from 0
/// to 32.
constexpr uint32_t lowBits(uint32_t Count) {
  return uint32_t((uint64_t(1) << Count) - 1);
}

//===--- Guards -----------------------------------------------------------===//

/// The size of a guard block, which has nothing to do with a block of threads.
constexpr uint32_t BlockBytes = 256, BlocksPerPage = PageBytes / BlockBytes;

constexpr uint32_t blockIndex(uint64_t Address) {
  return uint32_t(Address) / BlockBytes % BlocksPerPage;
}

/// Says what a store must do at each of 32 aligned bytes, with one bit for each
/// byte in every field. With labels, the first three fields apply only to a
/// secret that the byte's AllowedLabels do not include.
struct alignas(16) GuardWord {
  /// A secret that is stored in these bytes is a finding.
  uint32_t Reported;
  /// These bytes never become tainted, because they are unknown memory or
  /// because secrets are withheld from them.
  uint32_t StayClean;
  /// Zeros arrive in these bytes in place of a secret.
  uint32_t Withheld;
  /// These bytes belong to a variable that is declared secret, and no store
  /// cleans them.
  uint32_t StaySecret;
};

/// The guards of all the bytes of one guard block. Most blocks are guarded just
/// like many others, so the host keeps one table of the distinct patterns, and
/// a block's guard holds an index into that table.
struct GuardPattern {
  GuardWord Words[BlockBytes / BytesPerWord];
};

/// The kind of memory to which the reported bytes of a guard block belong. A
/// store has one Event for each kind, so that the finding can name it. If a
/// block has bytes of several kinds, the last in this order is used.
enum class GuardKind : uint8_t { Unknown, Managed, Pinned, Forbidden };
constexpr uint32_t GuardKinds = 4, GuardPatterns = 1 << 14;

/// With labels, says which labels may arrive at each reported byte of a guard
/// block. No secret may arrive at a byte that allows none. A table of these
/// lies right after the table of patterns, and has the same indices.
struct alignas(16) AllowedLabels {
  uint8_t Bytes[BlockBytes];
};
constexpr uint64_t AllowedLabelsOffset = GuardPatterns * sizeof(GuardPattern);

/// Returns the guard that PageNotes stores for a block. Ordinary device memory
/// has the guard 0, and pattern 0 is all zeros.
constexpr uint16_t makeGuard(GuardKind Kind, uint32_t Pattern) {
  return uint16_t((uint32_t(Kind) * GuardPatterns) + Pattern);
}

//===--- Pages ------------------------------------------------------------===//

/// The origin and the guard of each guard block of one page.
struct PageNotes {
  /// The originOf() of the store that last tainted a byte of the block, or 0 if
  /// no kernel has.
  uint32_t Origins[BlocksPerPage];
  uint16_t Guards[BlocksPerPage];
};

/// Returns the number by which a store identifies itself in a block that it
/// taints. \p SiteKey is a hash of the store's place in the program.
/// \p Argument is the value of the kernel's pointer parameter through which the
/// store goes, or 0 if there is none. The host knows both for each launch, so
/// it can tell which launch left an origin, and the device need not number its
/// launches.
constexpr uint32_t originOf(uint32_t SiteKey, uint64_t Argument) {
  return SiteKey ^ uint32_t(Argument);
}

/// This flag is set in the entry of a page whose reported bytes can become
/// tainted. Storing a secret over a secret changes no bit, but is still a
/// finding there, so such a store must look at the guard anyway.
constexpr uint32_t AlwaysChecked = 4;

/// A page's notes lie after its bitmap, at a distance that is a multiple of
/// NotesAlignment. An entry holds that distance shifted right by NotesShift.
constexpr uint32_t NotesShift = 6, NotesAlignment = 4096;

/// The figures that depend on how much taint each byte has. The word "bitmap"
/// is used for a page's taint in both layouts.
struct Layout {
  bool HasLabels;

  constexpr uint32_t bitsPerByte() const { return HasLabels ? 8 : 1; }
  constexpr uint32_t bitmapBytes() const {
    return PageBytes / 8 * bitsPerByte();
  }
  /// A page's notes are less than this far from its bitmap.
  constexpr uint32_t maxNotesDistance() const {
    return bitmapBytes() << NotesShift;
  }
  /// The bits of an entry that hold the distance to the notes.
  constexpr uint32_t notesMask() const {
    return (maxNotesDistance() - NotesAlignment) >> NotesShift;
  }
  constexpr uint64_t bitmapOf(uint64_t Entry) const {
    return Entry & ~uint64_t(bitmapBytes() - 1);
  }
  constexpr uint64_t notesOf(uint64_t Entry) const {
    return bitmapOf(Entry) + ((Entry & notesMask()) << NotesShift);
  }
  bool operator==(const Layout &) const = default;
};
constexpr Layout OneBit{false}, WithLabels{true};

/// Returns the entry of a page whose bitmap and notes are at these addresses.
/// \p Bitmap must be a multiple of the bitmap's size.
constexpr uint64_t makeEntry(uint64_t Bitmap, uint64_t Notes,
                             bool IsAlwaysChecked) {
  return Bitmap | (Notes - Bitmap) >> NotesShift |
         (IsAlwaysChecked ? AlwaysChecked : 0);
}

} // namespace gputaint::abi

#endif
