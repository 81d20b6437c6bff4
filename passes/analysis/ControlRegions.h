//===- ControlRegions.h - Where each branch's paths rejoin ------*- C++ -*-===//
//
// A branch's join is the nearest basic block that all its paths pass through.
// Its region is every basic block that can run between the branch and the join.
// If the branch's condition is secret, whatever is stored in the region is
// tainted, and so are the join's phis. That taint is called control taint.
//
//             [ if (s) ]          the branch
//              /      \
//        [ x = 1 ]  [ *p = 2 ]    its region: the store is tainted
//              \      /
//           [ x = phi ... ]       its join: the phi is tainted, and
//                                 what follows is not
//
// Branches that have the same join share one region, and one root for its
// control taint.
//
// A path that ends in a trap does not move the join, so the code after a check
// such as `assert` is not controlled by the check. If that path first does
// something that can be seen, such as a store or a printf, the branch controls
// the path itself. A path that only traps does not count at all.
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

class Target;

/// Marks a phi that gets the same value whichever way the branches that rejoin
/// at it have gone, although its operands differ. Such a phi gets no control
/// taint. Each load that its value comes from has the mark too; see
/// prepare/SameOnAllPaths.cpp.
constexpr llvm::StringLiteral UnchosenMetadata = "gputaint.unchosen";

/// Whether every path through \p F ends in a trap.
bool alwaysAborts(const llvm::Function &F);

/// The regions of all the branches of one function.
class ControlRegions {
public:
  /// Identifies a region by its join block. If the paths never rejoin within
  /// the function, the function itself stands for the join.
  using Join = llvm::Value *;
  using Blocks = llvm::SetVector<llvm::BasicBlock *>;
  using Edge = std::pair<llvm::BasicBlock *, llvm::BasicBlock *>;

  /// Finds the regions of \p F. \p T is asked whether a path does anything
  /// visible before it traps. If \p T is null, every path that ends in a trap
  /// is left out, whatever it does first.
  ControlRegions(llvm::Function &F, const Target *T);

  /// Returns the join of the branch that ends \p BB. Returns null if \p BB has
  /// only one successor, not counting paths that only trap.
  Join joinOf(const llvm::BasicBlock &BB) const { return Joins.lookup(&BB); }

  /// Returns the joins of the regions that \p BB lies in.
  llvm::ArrayRef<Join> openAt(const llvm::BasicBlock &BB) const;

  /// Whether the branches that rejoin at \p Phi can change its value, so that
  /// it needs their control taint.
  bool isChosen(const llvm::PHINode &Phi) const;

  const llvm::MapVector<Join, Blocks> &regions() const { return Regions; }

  /// Returns the checks: the branches that control nothing but paths which end
  /// in a trap. Each edge leads from such a branch to its one successor that
  /// goes on, which is also its join.
  llvm::ArrayRef<Edge> checks() const { return Checks; }

private:
  void addRegion(llvm::BasicBlock &Branch, Join End);

  llvm::DenseMap<const llvm::BasicBlock *, Join> Joins;
  llvm::MapVector<Join, Blocks> Regions;
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<Join, 4>> Open;
  llvm::SmallVector<Edge> Checks;
};

} // namespace gputaint

#endif
