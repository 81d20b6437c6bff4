//===- Ranks.h - Taint leaves one process and enters another ----*- C++ -*-===//
//
// These functions do the work of the entry points in common/abi/Ranks.h, which
// describes them. The summaries of NCCL call them directly.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RANKS_H
#define GPUTAINT_RUNTIME_HOST_RANKS_H

#include "common/abi/Ranks.h"
#include "runtime/host/Transfers.h"

#include <span>

namespace gputaint::ranks {

/// Evenly spaced ranges of a buffer that all lie in one allocation, or in
/// ordinary host memory. A column of a matrix is one such segment, so its taint
/// takes one access to the device and not one for each row.
struct Segment {
  /// The ranges, as the rows of a copy from and to the same place.
  Transfer Shape;
  /// The location of the first row, which is null in ordinary host memory.
  Location At;
  /// The position of the first row among the buffer's packed bytes.
  uint64_t Packed;

  uint64_t span() const { return Shape.toSpan(); }
  /// The rows by the addresses that the provenance map uses.
  Rows rows() const { return transfers::rowsOf(Shape, At, false); }
};

uint64_t packedSize(const abi::RankBuffer &Buffer);
/// Cuts a buffer into segments. Device memory that is not on the taint map gets
/// none, and sets \p HasUnknown.
std::vector<Segment> segmentsOf(Session &S, const abi::RankBuffer &Buffer,
                                bool &HasUnknown);
/// Returns the taint of a segment's whole span, with the gaps between its rows.
/// The result is empty if all is known to be clean, and std::nullopt on a
/// failure.
std::optional<TaintBitmap> taintOf(Session &S, const Segment &Part);

/// An export and an import return a code of gputaint.h, or abi::BadRankMessage.
int exportTaint(Session &S, const abi::RankBuffer &From, std::string &Message);
int importTaint(Session &S, const abi::RankBuffer &To,
                std::span<const abi::RankMessage> Messages,
                const abi::RankImportOptions &How);

/// See __gputaint_rank_in_library().
bool isInLibrary();

} // namespace gputaint::ranks

#endif
