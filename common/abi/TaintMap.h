//===- TaintMap.h - The taint of global memory ------------------*- C++ -*-===//
//
// The taint map has one bit for each byte of memory that kernels can reach. An
// address finds its bit in three steps, with no search and no branch:
//
//     47       39 38             21 20               5 4      0
//    +-----------+-----------------+------------------+--------+
//    |   table   |      page       |       word       |  bit   |
//    +-----------+-----------------+------------------+--------+
//          |              |                  |
//    ModuleLink::Tables -> a table's entry -> the page's bitmap
//
// Tables and bitmaps are aligned to their own size, so each step only replaces
// the low bits of what the last one found. An entry keeps its other facts in
// the bits that are replaced.
//
// Every table and every entry is valid, so any address is safe to look up.
// Pages that the runtime does not know share one bitmap, which stays zero. No
// two known pages share one.
//
// In a program that is built with labels, the map has a byte for each byte, and
// the low 21 bits of an address pick it. All else is the same, so a Layout has
// the few figures that differ. Labels.h says what such a byte means.
//
// A page also has PageNotes, with two facts for each block of 256 bytes. Its
// origin says which store last turned on a bit there, from which the host makes
// routes. Its guard says what else a store there must do, such as report a
// leak. A store looks at them only if it changes a bit, or if the page's entry
// has the flag AlwaysChecked.
//
// Device addresses are uint64_t here, since the host must not follow them.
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
/// \p Count is from 0 to 32.
constexpr uint32_t lowBits(uint32_t Count) {
  return uint32_t((uint64_t(1) << Count) - 1);
}

//===--- Guards -----------------------------------------------------------===//

constexpr uint32_t BlockBytes = 256, BlocksPerPage = PageBytes / BlockBytes;

constexpr uint32_t blockIndex(uint64_t Address) {
  return uint32_t(Address) / BlockBytes % BlocksPerPage;
}

/// What a store does to each of 32 aligned bytes. With labels, the first three
/// apply only to a secret that the byte's AllowedLabels lack.
struct alignas(16) GuardWord {
  /// A secret that is stored in these bytes is a finding.
  uint32_t Reported;
  /// These bytes never become tainted: they are unknown memory, or withheld.
  uint32_t StayClean;
  /// Zeros arrive in these bytes in place of a secret.
  uint32_t Withheld;
  /// These bytes belong to a variable that is declared secret, and no store
  /// cleans them.
  uint32_t StaySecret;
};

/// Most blocks are guarded like many others, so the host keeps one table of the
/// distinct patterns, and a block's guard is an index into it.
struct GuardPattern {
  GuardWord Words[BlockBytes / BytesPerWord];
};

/// What kind of memory the reported bytes of a block are. A store has an Event
/// for each kind. In a block that has several, the last in this order counts.
enum class GuardKind : uint8_t { Unknown, Managed, Pinned, Forbidden };
constexpr uint32_t GuardKinds = 4, GuardPatterns = 1 << 14;

/// With labels, a second table lies right after that of the patterns, and has
/// the same indices. It says which labels may arrive at each reported byte. A
/// byte that allows none is simply forbidden.
struct alignas(16) AllowedLabels {
  uint8_t Bytes[BlockBytes];
};
constexpr uint64_t AllowedLabelsOffset = GuardPatterns * sizeof(GuardPattern);

/// A block of ordinary memory has the guard 0, and pattern 0 is all zeros.
constexpr uint16_t makeGuard(GuardKind Kind, uint32_t Pattern) {
  return uint16_t((uint32_t(Kind) * GuardPatterns) + Pattern);
}

//===--- Pages ------------------------------------------------------------===//

struct PageNotes {
  /// See originOf(). A block that no kernel has tainted has 0.
  uint32_t Origins[BlocksPerPage];
  uint16_t Guards[BlocksPerPage];
};

/// What a store leaves in a block in which it turns on a bit. \p SiteKey is a
/// hash of the store's place in the program. \p Argument is the value of the
/// kernel's pointer parameter through which the store goes, or 0 if there is
/// none. The host knows both for each launch, so the device need not number its
/// launches.
constexpr uint32_t originOf(uint32_t SiteKey, uint64_t Argument) {
  return SiteKey ^ uint32_t(Argument);
}

/// Set in the entry of a page that has reported bytes which can be tainted. A
/// secret that is stored there is a finding even if it changes no bit.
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

/// \p Bitmap is a multiple of its own size.
constexpr uint64_t makeEntry(uint64_t Bitmap, uint64_t Notes,
                             bool IsAlwaysChecked) {
  return Bitmap | (Notes - Bitmap) >> NotesShift |
         (IsAlwaysChecked ? AlwaysChecked : 0);
}

} // namespace gputaint::abi

#endif
