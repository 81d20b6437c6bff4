//===- Slabs.h - Device memory for the shadows of pages ---------*- C++ -*-===//
//
// Each page on the taint map has a shadow, which is its bitmap and its notes. A
// bitmap must be aligned to its own size, and the page's table entry has only a
// few bits for the distance to the notes. To meet both needs without waste,
// shadows are allocated several at a time, in slabs:
//
//    +----------+----------+-----+---------+---------+-----+
//    | bitmap 0 | bitmap 1 | ... | notes 0 | notes 1 | ... |
//    +----------+----------+-----+---------+---------+-----+
//
// That takes 14.85% of the memory that the pages cover, or with labels 102.4%.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_SLABS_H
#define GPUTAINT_RUNTIME_HOST_SLABS_H

#include "runtime/host/TaintBitmap.h"
#include "runtime/host/VendorApi.h"

#include <map>
#include <set>

namespace gputaint {

/// Aligned device memory that starts at Begin. Block is the address of the
/// allocation that contains it, and the one to free.
struct AlignedMemory {
  uint64_t Block = 0, Begin = 0;
};

/// Allocates aligned device memory. Begin is 0 if the device has no room.
AlignedMemory allocateAligned(VendorApi &Vendor, uint64_t Size,
                              uint64_t Alignment,
                              int Ordinal = VendorApi::FirstMember);

/// The device addresses of one page's bitmap and of its abi::PageNotes.
struct PageShadow {
  uint64_t Bitmap = 0, Notes = 0;

  uint64_t entry(bool IsAlwaysChecked = false) const {
    return abi::makeEntry(Bitmap, Notes, IsAlwaysChecked);
  }
};

/// Hands out the memory for shadows. It never reads or writes their contents.
class Slabs {
public:
  Slabs(VendorApi &Vendor, abi::Layout Map) : Vendor(Vendor), Map(Map) {}

  abi::Layout layout() const { return Map; }

  /// Makes sure that \p Count shadows are free on the device \p Ordinal.
  bool reserve(uint64_t Count, int Ordinal);
  /// Takes a shadow that has been reserved. Consecutive calls mostly return
  /// adjacent ones.
  PageShadow take(int Ordinal);
  void giveBack(PageShadow Shadow);
  /// Returns the device on which a shadow lies.
  int ownerOf(PageShadow Shadow) const;
  /// Cuts a range of shadow memory where two slabs meet, since one call of the
  /// vendor's must stay within one allocation.
  std::vector<ByteRange> splitAtSlabs(ByteRange Range) const;

  /// Discards empty slabs, but keeps a few free shadows on each device.
  void trim();
  /// Forgets the slabs of a device that is being reset, which frees them.
  void forget(int Ordinal);

private:
  struct Slab {
    uint64_t Block;
    int Ordinal;
    uint32_t Count, Taken;
  };

  VendorApi &Vendor;
  const abi::Layout Map;
  /// How many shadows are in use.
  uint64_t Taken = 0;
  /// All slabs, by the address of their first bitmap.
  std::map<uint64_t, Slab> All;
  /// The addresses of the slabs in which no shadow is in use.
  std::set<uint64_t> Empty;
  /// For each device, the bitmaps that are free.
  std::map<int, std::set<uint64_t>> Free;
};

} // namespace gputaint

#endif
