//===- Footprint.h - The code and shared memory of a kernel -----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_FOOTPRINT_H
#define GPUTAINT_PASSES_ANALYSIS_FOOTPRINT_H

#include "passes/target/Target.h"

#include "llvm/ADT/SetVector.h"

namespace gputaint {

struct Footprint {
  Footprint(llvm::Function &Kernel, const Target &T);

  /// Whether some instruction that the kernel may run has one of \p Wanted.
  bool has(Trait Wanted) const { return any(Traits & Wanted); }

  /// Whether \p Bytes more of static shared memory leave each launch valid.
  bool hasRoomFor(uint64_t Bytes) const { return Bytes <= Room; }

  bool keepsOccupancy(uint64_t Bytes, const Target &T) const {
    return T.sameOccupancy(Least, Most + Bytes);
  }

  /// To wipe all of a block's shared memory, erasure asks where the dynamic
  /// part starts, which aligns the end of the static part. This returns how
  /// many bytes that may add, or 0 if it adds none.
  uint64_t paddingOfWholeWipe() const;

  /// A shared variable that the runtime can use before the program does: the
  /// largest static one, or else the dynamic one.
  llvm::GlobalVariable *borrowable() const;

  /// The kernel and all that it may call.
  llvm::SetVector<llvm::Function *> Functions;
  llvm::SetVector<llvm::GlobalVariable *> Shared;
  /// Whether it may call into other files, which have their own shared
  /// variables.
  bool CallsOut = false;
  Trait Traits = Trait::None;

private:
  void addSharedOf(llvm::Value &V, const Target &T);

  /// Bounds on the static shared memory, which depend on its padding.
  uint64_t Least = 0, Most = 16, Room = 0;
};

/// Preparation leaves a module at most one such variable. A declaration with a
/// size names another module's static variable.
bool isDynamicShared(const llvm::GlobalVariable &G);

/// The size in bytes, as an i64, of a shared variable or a static alloca.
llvm::Value *emitArraySize(llvm::IRBuilderBase &B, const llvm::Value &Array,
                           const Target &T);

} // namespace gputaint

#endif
