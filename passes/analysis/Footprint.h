//===- Footprint.h - The code and shared memory of a kernel -----*- C++ -*-===//
//
// Shadows and the wipe's counter take shared memory, and epilogues must not
// disturb the program's barriers. Before adding either to a kernel, a step asks
// its Footprint what the kernel and its callees already use and do.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_FOOTPRINT_H
#define GPUTAINT_PASSES_ANALYSIS_FOOTPRINT_H

#include "passes/target/Target.h"

#include "llvm/ADT/SetVector.h"

namespace gputaint {

struct Footprint {
  Footprint(llvm::Function &Kernel, const Target &T);

  /// Whether some instruction that the kernel may run has a trait in \p Wanted.
  bool has(Trait Wanted) const { return any(Traits & Wanted); }

  /// Whether \p Bytes more of static shared memory leave every launch valid.
  /// That is never so for a kernel with dynamic shared memory, which may ask
  /// for all that is left.
  bool hasRoomFor(uint64_t Bytes) const { return Bytes <= Room; }

  /// Whether as many blocks still fit on a multiprocessor with \p Bytes more.
  bool keepsOccupancy(uint64_t Bytes, const Target &T) const {
    return T.sameOccupancy(Least, Most + Bytes);
  }

  /// Returns how many bytes the kernel's static shared memory may grow if
  /// erasure wipes all the block's shared memory. That wipe asks where the
  /// dynamic part starts, which makes the assembler align the end of the static
  /// part.
  uint64_t paddingOfWholeWipe() const;

  /// Returns a shared variable that the device runtime can use as scratch space
  /// at the kernel's start, before the program does. It is the largest static
  /// one, or else the dynamic one. Shared must not be empty.
  llvm::GlobalVariable *borrowable() const;

  /// The kernel, which comes first, and all the functions that it may call.
  llvm::SetVector<llvm::Function *> Functions;
  /// The shared variables that those functions name.
  llvm::SetVector<llvm::GlobalVariable *> Shared;
  /// Whether the kernel may call into other files, which have shared variables
  /// of their own.
  bool CallsOut = false;
  Trait Traits = Trait::None;

private:
  void addSharedOf(llvm::Value &V, const Target &T);

  /// The static shared memory takes from Least to Most bytes, depending on its
  /// padding. Room more bytes are sure to fit.
  uint64_t Least = 0, Most = 16, Room = 0;
};

/// Whether the shared variable \p G names the dynamic shared memory. After
/// prepareModule(), at most one variable of a module does. A declaration that
/// has a size names another file's static variable instead.
bool isDynamicShared(const llvm::GlobalVariable &G);

/// Emits the size in bytes, as an i64, of \p Array, which is a shared variable
/// or a static alloca.
llvm::Value *emitArraySize(llvm::IRBuilderBase &B, const llvm::Value &Array,
                           const Target &T);

} // namespace gputaint

#endif
