//===- Arrays.h - Finds the shadow of an access to an array -----*- C++ -*-===//
//
// A pointer that is derived from a shared or local array should stay inside it.
// If one does not, its shadow access must not harm other shadows, and the user
// must hear of it. An access outside its array is called a miss.
//
// Inner loops are full of these accesses, so the bounds check has no branch. A
// load that misses reads as tainted. A store that misses goes to the tail, a
// few spare bytes after the shadow:
//
//   array    | word 0 | word 1 | word 2 | ... |
//                |        |        |
//   shadow   | cell 0 | cell 1 | cell 2 | ... | tail |
//
// A cell is one byte. It has the taint of the four bytes of a word, or with
// labels that of one byte. The thread notes the place of a miss in a register,
// and tells the host when its function returns. Accesses at constant distances
// share one check.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_ARRAYS_H
#define GPUTAINT_PASSES_MAP_ARRAYS_H

#include "passes/analysis/Addresses.h"
#include "passes/map/Places.h"

#include <map>

namespace gputaint {

/// A range of bytes that the instruction By reads or writes.
struct Piece {
  llvm::Instruction *By;
  Place Where;
  /// The bytes start at Offset from this address.
  llvm::Value *Pointer;
  int64_t Offset;
  unsigned Size;
  llvm::Align Alignment;
};

/// Returns the alignment that \p Bytes are known to have, counted from the
/// start of their array.
llvm::Align alignmentInArray(const Piece &Bytes);

/// The bounds checks of a group of pieces that are all accessed together. Each
/// check is emitted where it is first needed, so that place must dominate its
/// later uses.
class BoundsChecks {
public:
  /// Announces \p Bytes, so that it can share a check with its neighbours. A
  /// piece that was not announced may need a check of its own.
  void plan(const Piece &Bytes);

private:
  friend class Arrays;

  /// The range of bytes that one check covers, as constant distances from the
  /// variable part of an address.
  struct Span {
    explicit Span(const Piece &Bytes, int64_t Distance);
    /// Returns the number of bytes in the unit that Start counts.
    unsigned unit(abi::Layout Map) const;

    int64_t Begin, End;
    /// The alignment of Begin in the array.
    llvm::Align Alignment;
    /// These are null until the check is emitted. Fits says whether the span
    /// lies in the array, Start is its distance from the array's start, and
    /// Missed is as in Arrays::Cell.
    llvm::Value *Fits = nullptr, *Start = nullptr, *Missed = nullptr;
  };
  /// The spans that have one variable part. Each piece starts with a span of
  /// its own, and close ones are merged when the first check is emitted.
  struct Spans {
    llvm::SmallVector<Span, 1> All;
    bool AreMerged = false;
  };

  Span &spanOf(const Piece &Bytes, const SplitAddress &Address);

  std::map<SplitAddress::Key, Spans> ByAddress;
};

/// Emits the bounds checks of one function, and finds the cell of each access.
class Arrays {
public:
  /// Says where the taint of a piece is. Address is that of its first cell, and
  /// Phase is the number of bytes of that cell's word which come before the
  /// piece.
  struct Cell {
    llvm::Value *Address, *Phase;
    llvm::Align Alignment;
    /// For a load, this is an i32 that has all bits set if it has missed its
    /// array, and is otherwise 0. For a store it is null.
    llvm::Value *Missed;
  };

  /// \p MayBeIdle says that the function may run before the process has a
  /// secret.
  Arrays(Places &ShadowPlaces, MapContext &Context, bool MayBeIdle)
      : ShadowPlaces(ShadowPlaces), Context(Context), MayBeIdle(MayBeIdle) {}

  Cell locateLoad(llvm::IRBuilderBase &B, const Piece &Bytes,
                  BoundsChecks &Checks);
  /// \p Set is the Taints that the store brings. A miss is noted only if they
  /// are not clean.
  Cell locateStore(llvm::IRBuilderBase &B, const Piece &Bytes,
                   BoundsChecks &Checks, llvm::Value *Set);

  bool hasNotes() const { return WorstMiss != nullptr; }
  /// Emits the call that reports the noted miss, if there is one, to the host.
  void emitEpilogue(llvm::IRBuilderBase &B);

private:
  using Span = BoundsChecks::Span;

  void check(llvm::IRBuilderBase &B, Span &Bytes, const Piece &First,
             const SplitAddress &Address) const;
  void note(llvm::IRBuilderBase &B, uint32_t Miss, llvm::Value *When);
  llvm::Value *missedTaint(llvm::IRBuilderBase &B);

  Places &ShadowPlaces;
  MapContext &Context;
  bool MayBeIdle;
  /// The variable in which the thread notes a miss, in the form that NoteMiss
  /// in DeviceCalls.def takes. It is null if no access can miss.
  llvm::AllocaInst *WorstMiss = nullptr;
  llvm::Value *AllIfActive = nullptr;
};

} // namespace gputaint

#endif
