//===- PrivateArrays.h - Where a thread's arrays are dead -------*- C++ -*-===//
//
// Whatever leaves a branch's region gets the branch's taint on its way out. So
// a store to a local array needs that taint only if the array is read after the
// paths have rejoined. The constant-time checks make use of this, so as not to
// blame all the code that works on such an array for one branch around it.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_PRIVATEARRAYS_H
#define GPUTAINT_PASSES_ANALYSIS_PRIVATEARRAYS_H

#include "passes/analysis/ControlRegions.h"

namespace gputaint {

/// Marks the instructions at which an alloca's life starts. They have the same
/// node of this kind as the alloca. They stand in for LLVM's lifetime markers,
/// which prepareModule() removes.
constexpr llvm::StringLiteral LifeMetadata = "gputaint.life";

class PrivateArrays {
public:
  /// Analyses the local arrays of \p F. This follows pointers into callees, so
  /// no function of the module may have been instrumented yet.
  void add(const llvm::Function &F);

  /// Whether the contents that \p Array has when control reaches the join
  /// \p End may be read later.
  bool outlives(const llvm::AllocaInst &Array, ControlRegions::Join End) const;

private:
  using Instructions = llvm::SmallPtrSet<const llvm::Instruction *, 8>;

  bool findReaders(const llvm::Value &Pointer, Instructions &Readers);
  bool isOnlyAccessed(const llvm::Argument &Parameter);

  /// For each array, the blocks at whose start its contents may still be read.
  /// An array whose readers are not all known has no entry, and counts as alive
  /// everywhere.
  llvm::DenseMap<const llvm::AllocaInst *,
                 llvm::SmallPtrSet<const llvm::Value *, 8>>
      Alive;
  llvm::DenseMap<const llvm::Argument *, bool> OnlyAccessed;
};

} // namespace gputaint

#endif
