//===- Windows.h - Loads that can share a shadow access ---------*- C++ -*-===//
//
// One word of the taint map covers 32 bytes, so neighbouring loads usually find
// their taint in the same word. A window is a range of bytes whose taint is
// read once for all of them:
//
//   loads     | a[i] | a[i+1] | a[i+2] | a[i+3] |
//   window    |<----- one read of the shadow --->|
//
// Windows at equal distances, such as those of a column of a matrix, form a
// series, which needs only one look-up of its page.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_WINDOWS_H
#define GPUTAINT_PASSES_MAP_WINDOWS_H

#include "passes/map/Arrays.h"

namespace gputaint {

/// A range of bytes whose taint one shadow access reads, and the loads in it.
struct Window {
  struct Member {
    /// The load's index among those that findWindows() was given.
    unsigned Load;
    /// The load's distance in bytes from the start of the window.
    unsigned Offset;
  };

  /// The window's bytes. Their instruction and pointer are those of the member
  /// that comes first in the program.
  Piece Bytes;
  llvm::SmallVector<Member, 1> Members;
  /// A window may stand for a series of Count windows, each Stride bytes after
  /// the last, whose taint need not be told apart.
  unsigned Count = 1, Stride = 0;
};

/// Groups \p Loads into windows. The loads must be in program order, with
/// nothing between them that changes a shadow. The windows are returned in the
/// order of their first members.
llvm::SmallVector<Window> findWindows(llvm::ArrayRef<Piece> Loads,
                                      abi::Layout Map);

/// \p Alike are windows of global memory that have one size, and whose taint
/// need not be told apart. Where some lie at equal distances, this makes the
/// earliest stand for them all, and sets the Count of the others to 0.
void joinSeries(llvm::ArrayRef<Window *> Alike, abi::Layout Map);

} // namespace gputaint

#endif
