//===- HostMemory.h - Marks on ordinary host memory -------------*- C++ -*-===//
//
// Ordinary host memory is memory that is neither pinned nor managed; CUDA calls
// it pageable. It is not on the taint map, so the host keeps its taint and its
// permissions here. The CPU's own loads and stores are not tracked. These
// records change only through gputaint.h, copies by the vendor's API, and
// frees.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H
#define GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H

#include "runtime/host/Permissions.h"

#include <map>

namespace gputaint {

/// A sparse set of host bytes, each of which may have labels. Only pages with a
/// byte in the set take memory.
///
/// The program's `free` removes bytes from these sets, at any time and in any
/// thread, even in one that the holder of the runtime's lock is waiting for. So
/// all sets share a lock of their own, under which nothing waits for other
/// work.
class HostMarks {
public:
  bool overlaps(uint64_t Address, uint64_t Size) const;
  /// Returns the union of the labels of all bytes in the range.
  abi::LabelSet joined(uint64_t Address, uint64_t Size) const;
  TaintBitmap read(uint64_t Address, uint64_t Size) const;
  void add(uint64_t Address, const TaintBitmap &New);
  void clear(uint64_t Address, uint64_t Size);
  /// Changes the labels to \p New for each byte of \p Range that has exactly
  /// the labels \p Old. Unlike add(), this cannot bring back a byte that
  /// another thread has freed since the caller read it.
  void replace(ByteRange Range, abi::LabelSet Old, abi::LabelSet New);
  /// Returns the range of each page that has a byte in the set.
  std::vector<ByteRange> pages() const;

  /// Whether any set may have a byte. This takes no lock, so that `free` stays
  /// cheap in a program without marks.
  __attribute__((always_inline)) static bool mayHaveAny() {
    return __atomic_load_n(&PagesInUse, __ATOMIC_RELAXED) != 0;
  }
  /// Whether any set may have a byte of the range. This takes no lock either.
  /// It returns false in a thread that holds the sets' lock, so that the sets
  /// can free their own memory.
  static bool mayOverlap(uint64_t Address, uint64_t Size);

  /// Holds the sets' lock.
  class Lock {
  public:
    Lock();
    Lock(const Lock &) = delete;
    Lock &operator=(const Lock &) = delete;
    ~Lock();
  };

private:
  static void count(uint64_t Page, int Change);

  static inline uint64_t PagesInUse = 0;
  static constexpr uint64_t PageBytes = 1 << 13;
  /// The bytes of the set, by page number.
  std::map<uint64_t, TaintBitmap> Pages;
};

/// All that the runtime knows of ordinary host memory.
struct HostMemory {
  /// Forgets a range that has been freed or unmapped.
  void release(uint64_t Address, uint64_t Size) {
    for (HostMarks *Each :
         {&Taint, &Allowed, &Reserved, &TaintOnDevice, &Retired})
      Each->clear(Address, Size);
  }

  /// Cleans a range that has been overwritten. Its permissions stay.
  void overwrite(uint64_t Address, uint64_t Size) {
    Taint.clear(Address, Size);
    TaintOnDevice.clear(Address, Size);
    Retired.clear(Address, Size);
  }

  /// Returns what each byte of the range allows. A byte that is reserved for
  /// all eight labels counts as open, unless \p ChecksAllEight is set.
  /// DeviceMap::checkAllEight() gives the reason.
  Permissions permissions(uint64_t Address, uint64_t Size, abi::Layout Map,
                          bool ChecksAllEight) const;

  /// The bytes that hold secrets.
  HostMarks Taint;
  /// Allowed has the bytes that may receive any secret. Reserved has those that
  /// may receive only some, with their labels. No byte is in both.
  HostMarks Allowed, Reserved;
  /// The bytes, ordinary or pinned, that hold only secrets which have been
  /// retired. The CPU's stores are not seen, so when the program marks such
  /// bytes again, the runtime assumes that it has put new contents there.
  HostMarks Retired;
  /// The bytes that a graph has copied to, and whose new taint has not been
  /// fetched from the device yet. See GraphPlanner::fetchDownloadedTaint().
  HostMarks TaintOnDevice;
};

/// Whether the range is mapped, and its first and last byte can be read, or
/// with \p ForWriting also written. A bad pointer causes no fault.
bool isAccessible(const void *Begin, uint64_t Size, bool ForWriting);

} // namespace gputaint

#endif
