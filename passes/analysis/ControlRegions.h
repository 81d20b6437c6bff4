//===- ControlRegions.h - Where each branch's paths rejoin ------*- C++ -*-===//
//
// A branch controls every block that can run between it and its join, the
// nearest block that all its paths pass. Branches with the same join share one
// region, and one bit of control taint.
//
// A path that ends in a trap does not move the join, so the code after a check
// such as `assert` is not controlled by it. If that path first does something
// that can be seen, such as a store or a printf, the branch controls the path
// itself. One that only traps does not count at all.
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

/// On a phi that gets the same value whichever way the branches that rejoin at
/// it have gone, although its operands differ. Also on each load that such a
/// phi's value comes from.
constexpr llvm::StringLiteral UnchosenMetadata = "gputaint.unchosen";

/// Whether every path through \p F ends in a trap.
bool alwaysAborts(const llvm::Function &F);

class ControlRegions {
public:
  /// The join block; or the function, for paths that never rejoin in it.
  using Join = llvm::Value *;
  using Blocks = llvm::SetVector<llvm::BasicBlock *>;
  using Edge = std::pair<llvm::BasicBlock *, llvm::BasicBlock *>;

  /// \p T says what instructions do. Pass null to leave out every path that
  /// ends in a trap, whatever it does first.
  ControlRegions(llvm::Function &F, const Target *T);

  /// Null unless \p BB ends in a choice between paths that count.
  Join joinOf(const llvm::BasicBlock &BB) const { return Joins.lookup(&BB); }

  /// The regions that \p BB lies in.
  llvm::ArrayRef<Join> openAt(const llvm::BasicBlock &BB) const;

  /// Whether the branches that rejoin at \p Phi can change its value.
  bool isChosen(const llvm::PHINode &Phi) const;

  const llvm::MapVector<Join, Blocks> &regions() const { return Regions; }

  /// The branches that control nothing but paths which end in a trap. Each
  /// comes with the one successor that goes on, which is its join.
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
