//===- HostMemory.h - Marks on ordinary host memory -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H
#define GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H

#include "runtime/host/Permissions.h"

#include <map>

namespace gputaint {

/// A sparse set of host bytes, which may have labels. Only pages with a marked
/// byte take memory.
///
/// The program's `free` clears bytes of these sets, at any time and in any
/// thread, even in one that the runtime's lock is waiting for. So all sets
/// share a lock of their own, under which nothing else is called.
class HostMarks {
public:
  bool overlaps(uint64_t Address, uint64_t Size) const;
  /// The labels of all bytes in the range together.
  abi::LabelSet joined(uint64_t Address, uint64_t Size) const;
  TaintBitmap read(uint64_t Address, uint64_t Size) const;
  void add(uint64_t Address, const TaintBitmap &New);
  void clear(uint64_t Address, uint64_t Size);
  /// Gives the bytes of \p Range that have just the labels \p Old the labels
  /// \p New. A byte that has been freed since it was read so stays clear.
  void replace(ByteRange Range, abi::LabelSet Old, abi::LabelSet New);
  /// Short ranges that cover all its bytes.
  std::vector<ByteRange> pages() const;

  /// These two take no lock. If they return false, no set has any byte, or any
  /// byte of the range. They also do so for the sets' own calls of `free`.
  __attribute__((always_inline)) static bool mayHaveAny() {
    return __atomic_load_n(&PagesInUse, __ATOMIC_RELAXED) != 0;
  }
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
  /// By page number.
  std::map<uint64_t, TaintBitmap> Pages;
};

/// All that the runtime knows of ordinary host memory.
struct HostMemory {
  /// The memory has been freed or unmapped.
  void release(uint64_t Address, uint64_t Size) {
    for (HostMarks *Each :
         {&Taint, &Allowed, &Reserved, &TaintOnDevice, &Retired})
      Each->clear(Address, Size);
  }

  /// The memory has new contents, which are clean until marks are added.
  void overwrite(uint64_t Address, uint64_t Size) {
    Taint.clear(Address, Size);
    TaintOnDevice.clear(Address, Size);
    Retired.clear(Address, Size);
  }

  /// With \p ChecksAllEight, a byte that allows all eight labels is not open;
  /// see DeviceMap::checkAllEight().
  Permissions permissions(uint64_t Address, uint64_t Size, abi::Layout Map,
                          bool ChecksAllEight) const;

  HostMarks Taint;
  /// The bytes that are open to every secret, and the labels of those that are
  /// reserved for some. No byte is in both.
  HostMarks Allowed, Reserved;
  /// These bytes, which may also be pinned, hold only secrets that have been
  /// retired. The CPU's stores are not seen, so a new mark on them is taken to
  /// mean that they have new contents.
  HostMarks Retired;
  /// A graph has copied to these bytes, and their taint is still on the device.
  HostMarks TaintOnDevice;
};

/// Whether the range is mapped, and both its ends can be read or written.
bool isAccessible(const void *Begin, uint64_t Size, bool ForWriting);

} // namespace gputaint

#endif
