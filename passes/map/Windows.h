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
};

/// \p Loads are in program order, and nothing between them changes a shadow.
/// The windows are ordered by their earliest member.
llvm::SmallVector<Window> findWindows(llvm::ArrayRef<Piece> Loads);

} // namespace gputaint

#endif
