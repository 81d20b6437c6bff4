//===- Layout.h - The bytes that a datatype selects -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_MPI_LAYOUT_H
#define GPUTAINT_RUNTIME_MPI_LAYOUT_H

#include "runtime/mpi/Library.h"

#include <vector>

namespace gputaint::mpi {

struct Range {
  uint64_t Address, Size;
};
/// Ranges of memory, in the order in which their bytes are sent.
using Ranges = std::vector<Range>;

uint64_t sizeOf(const Ranges &All);
/// The ranges that hold the first \p Size bytes of \p All.
Ranges prefixOf(const Ranges &All, uint64_t Size);

/// Where the bytes of one element of a datatype lie.
class Layout {
public:
  /// A null type has no bytes, so that the real call is the one to reject it.
  explicit Layout(MPI_Datatype Type);

  /// The ranges of \p Count elements, of which the first is at \p Address.
  Ranges at(uint64_t Address, int64_t Count) const;
  /// The distance from one element to the next.
  int64_t extent() const { return Extent; }
  /// How many bytes of data an element has.
  uint64_t size() const { return sizeOf(Element); }

private:
  /// Addresses here are offsets from the element's, and wrap if negative.
  Ranges Element;
  int64_t Extent = 0;
};

} // namespace gputaint::mpi

#endif
