//===- ControlRegions.h - Where each branch's paths rejoin ------*- C++ -*-===//
//
// A branch controls every block that can run between it and its join, the
// nearest block that all its paths pass. Paths that only trap do not count.
// Branches with the same join share one region, and one bit of control taint.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_CONTROLREGIONS_H
#define GPUTAINT_PASSES_ANALYSIS_CONTROLREGIONS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace gputaint {

/// Whether every path through \p F ends in a trap.
bool alwaysAborts(const llvm::Function &F);

class ControlRegions {
public:
  /// The join block; or the function, for paths that never rejoin in it.
  using Join = llvm::Value *;
  using Blocks = llvm::SetVector<llvm::BasicBlock *>;

  explicit ControlRegions(llvm::Function &F);

  /// Null unless \p BB ends in a choice between paths that count.
  Join joinOf(const llvm::BasicBlock &BB) const { return Joins.lookup(&BB); }

  /// The regions that \p BB lies in.
  llvm::ArrayRef<Join> openAt(const llvm::BasicBlock &BB) const;

  /// Whether the branches that rejoin at \p Phi can change its value.
  bool isChosen(const llvm::PHINode &Phi) const;

  const llvm::MapVector<Join, Blocks> &regions() const { return Regions; }

private:
  void addRegion(llvm::BasicBlock &Branch, Join End);

  llvm::DenseMap<const llvm::BasicBlock *, Join> Joins;
  llvm::MapVector<Join, Blocks> Regions;
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<Join, 4>> Open;
};

} // namespace gputaint

#endif
