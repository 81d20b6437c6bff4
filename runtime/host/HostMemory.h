//===- HostMemory.h - Marks on ordinary host memory -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H
#define GPUTAINT_RUNTIME_HOST_HOSTMEMORY_H

#include "runtime/host/Bits.h"

#include <map>

namespace gputaint {

/// A sparse set of host bytes. Only pages with a marked byte take memory.
class HostMarks {
public:
  bool overlaps(uint64_t Address, uint64_t Size) const;
  Bits read(uint64_t Address, uint64_t Size) const;
  void add(uint64_t Address, const Bits &New);
  void clear(uint64_t Address, uint64_t Size);

private:
  static constexpr uint64_t PageBytes = 1 << 13;
  /// By page number.
  std::map<uint64_t, Bits> Pages;
};

/// Whether the range is mapped, and both its ends can be read or written.
bool isAccessible(const void *Begin, uint64_t Size, bool ForWriting);

} // namespace gputaint

#endif
