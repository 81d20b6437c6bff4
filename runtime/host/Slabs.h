//===- Slabs.h - Device memory for the shadows of pages ---------*- C++ -*-===//
//
// A bitmap must be aligned to its size, and its notes must follow it closely.
// So shadows are allocated several at a time, in slabs:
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

/// Device memory that starts at Begin. Block is the address to release.
struct AlignedMemory {
  uint64_t Block = 0, Begin = 0;
};

/// Begin is 0 if the device has no room.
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

/// Hands out shadows. It never looks at their contents.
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
  int ownerOf(PageShadow Shadow) const;
  /// Cuts a range of shadow memory where two slabs meet, since one call of the
  /// vendor's must stay within one allocation.
  std::vector<ByteRange> splitAtSlabs(ByteRange Range) const;

  /// If much is free, discards empty slabs.
  void trim();
  /// Forgets the slabs of a device, which its reset frees.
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
  /// By the address of the first bitmap.
  std::map<uint64_t, Slab> All;
  /// The first bitmaps of the slabs of which nothing is taken.
  std::set<uint64_t> Empty;
  /// For each device, the bitmaps that are free.
  std::map<int, std::set<uint64_t>> Free;
};

} // namespace gputaint

#endif
