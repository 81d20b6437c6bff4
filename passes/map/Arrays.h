//===- Arrays.h - Accesses to shared and local arrays -----------*- C++ -*-===//
//
// Inner loops are full of these, so they get no branch. The accesses of a block
// that lie at constant distances share one check of bounds. A thread notes a
// failed check in a register, and tells the host when its function returns.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_ARRAYS_H
#define GPUTAINT_PASSES_MAP_ARRAYS_H

#include "passes/map/Addresses.h"
#include "passes/map/Places.h"

#include <map>

namespace gputaint {

class Arrays {
public:
  /// Where the bits of an access are. If it does not fit in its array, they are
  /// some others, which are safe to read.
  struct Cell {
    llvm::Value *Word, *Bit;
    /// An i32 that has all bits set if the access does not fit. For a load,
    /// only once there is a secret.
    llvm::Value *Missed;
  };

  Arrays(llvm::Function &F, Places &Memory, TrackContext &Context)
      : F(F), Memory(Memory), Context(Context) {}

  /// Comes before any instrumentation is added to \p BB.
  void enterBlock(llvm::BasicBlock &BB);

  /// For \p Size bytes of \p I, from \p Offset bytes after \p Pointer. \p Set
  /// is the taint that a store brings, or null for a load.
  Cell locate(llvm::IRBuilderBase &B, const llvm::Instruction &I,
              const Place &Where, llvm::Value *Pointer, int64_t Offset,
              int64_t Size, llvm::Align Alignment, llvm::Value *Set);

  bool hasNotes() const { return Notes[0] || Notes[1]; }
  /// Passes the notes on to the host.
  void emitEpilogue(llvm::IRBuilderBase &B);

private:
  /// Bytes at constant distances from a base. The bits of an aligned access are
  /// in one word, so only the bytes before Needed must be in the array.
  struct Span {
    Span(int64_t Begin, int64_t Size, llvm::Align Alignment);

    int64_t Begin, End, Needed;
    llvm::Value *Fits = nullptr, *Shadow = nullptr, *Start = nullptr,
                *Missed = nullptr;
  };
  /// One for each access, and then merged where they are close.
  struct Spans {
    llvm::SmallVector<Span, 1> All;
    bool AreMerged = false;
  };

  static void merge(Spans &Own, const Place &Where);
  void check(llvm::IRBuilderBase &B, Span &Bytes, const Place &Where,
             llvm::Value *Pointer, int64_t Distance);
  void note(llvm::IRBuilderBase &B, const llvm::Instruction &I, bool Loads,
            llvm::Value *When);

  llvm::Function &F;
  Places &Memory;
  TrackContext &Context;
  /// The current block's stores, and its loads.
  std::map<AddressBase, Spans> Known[2];
  /// The offset of the site of a store, and of a load, that has missed.
  llvm::AllocaInst *Notes[2] = {};
  llvm::Value *SecretsLive = nullptr;
};

} // namespace gputaint

#endif
