//===- LoadGroups.h - Loads that can share a shadow access ------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_LOADGROUPS_H
#define GPUTAINT_PASSES_MAP_LOADGROUPS_H

#include "passes/filter/Filter.h"

namespace gputaint {

/// Plain loads of one block, at constant distances from one another, with
/// nothing between them that could change a shadow.
struct LoadGroup {
  struct Member {
    llvm::LoadInst *Load;
    /// From the lowest address of the group.
    int64_t Offset;
  };

  /// Sorted by offset.
  llvm::SmallVector<Member> Members;
  /// If 0, all lie within Size bytes. Otherwise each has Size bytes and is this
  /// far from the last, and all feed one sum, so that their taint need not be
  /// told apart.
  unsigned Stride, Size;
};

std::vector<LoadGroup> findLoadGroups(llvm::BasicBlock &BB, Filter &Keep,
                                      const Target &T);

} // namespace gputaint

#endif
