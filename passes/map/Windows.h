//===- Windows.h - Loads that can share a shadow access ---------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_WINDOWS_H
#define GPUTAINT_PASSES_MAP_WINDOWS_H

#include "passes/map/Arrays.h"

namespace gputaint {

/// Bytes whose taint one access to a shadow gives, and the loads within them.
struct Window {
  struct Member {
    /// The load's index among those that findWindows() was given.
    unsigned Load;
    /// Its distance from the start of the window.
    unsigned Offset;
  };

  /// The instruction and the pointer are those of the earliest member.
  Piece Bytes;
  llvm::SmallVector<Member, 1> Members;
  /// A window may stand for several, each Stride bytes after the last, whose
  /// taint need not be told apart.
  unsigned Count = 1, Stride = 0;
};

/// \p Loads are in program order, and nothing between them changes a shadow.
/// The windows are ordered by their earliest member.
llvm::SmallVector<Window> findWindows(llvm::ArrayRef<Piece> Loads,
                                      abi::Layout Map);

/// \p Alike are windows of global memory that have one size, and whose taint
/// need not be told apart. Where some lie at equal distances, this makes the
/// earliest stand for them all, and sets the Count of the others to 0.
void joinSeries(llvm::ArrayRef<Window *> Alike, abi::Layout Map);

} // namespace gputaint

#endif
