//===- Arrays.h - Finds the shadow of an access to an array -----*- C++ -*-===//
//
// A pointer that is made from a shared or local array should stay inside it. If
// one does not, its shadow access must not harm other shadows, and the user
// must hear of it. Inner loops are full of these accesses, so the check has no
// branch. A load that misses reads as tainted, and a store that misses goes to
// the tail of the shadow. The thread notes the place in a register, and tells
// the host when its function returns. Accesses at constant distances share one
// check.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_ARRAYS_H
#define GPUTAINT_PASSES_MAP_ARRAYS_H

#include "passes/analysis/Addresses.h"
#include "passes/map/Places.h"

#include <map>

namespace gputaint {

/// Some bytes that an instruction reads or writes.
struct Piece {
  llvm::Instruction *By;
  Place Where;
  /// The bytes start at Offset from this address.
  llvm::Value *Pointer;
  int64_t Offset;
  unsigned Size;
  llvm::Align Alignment;
};

/// Returns what the distance from the start of its array to \p Bytes is known
/// to be a multiple of.
llvm::Align alignmentInArray(const Piece &Bytes);

/// The checks of bounds for pieces that are all accessed together. Each is
/// emitted where it is first needed, which must dominate the later uses.
class BoundsChecks {
public:
  /// A piece that was not planned gets a check of its own.
  void plan(const Piece &Bytes);

private:
  friend class Arrays;

  /// Bytes at constant distances from one address.
  struct Span {
    explicit Span(const Piece &Bytes, int64_t Distance);
    /// Start counts these many bytes.
    unsigned unit(abi::Layout Map) const;

    int64_t Begin, End;
    /// The alignment of Begin in the array.
    llvm::Align Alignment;
    llvm::Value *Fits = nullptr, *Start = nullptr, *Missed = nullptr;
  };
  /// At first there is one span for each piece. Then close ones are merged.
  struct Spans {
    llvm::SmallVector<Span, 1> All;
    bool AreMerged = false;
  };

  Span &spanOf(const Piece &Bytes, const SplitAddress &Address);

  std::map<SplitAddress::Key, Spans> ByAddress;
};

class Arrays {
public:
  /// Where the taint of a piece is; see common/abi/DeviceCalls.def.
  struct Cell {
    llvm::Value *Address, *Phase;
    llvm::Align Alignment;
    /// For a load, an i32 that has all bits set if it has missed its array.
    llvm::Value *Missed;
  };

  /// \p MayBeIdle says that the function may run before there is a secret.
  Arrays(Places &Memory, MapContext &Context, bool MayBeIdle)
      : Memory(Memory), Context(Context), MayBeIdle(MayBeIdle) {}

  Cell locateLoad(llvm::IRBuilderBase &B, const Piece &Bytes,
                  BoundsChecks &Checks);
  /// \p Set is the Taints that the store brings.
  Cell locateStore(llvm::IRBuilderBase &B, const Piece &Bytes,
                   BoundsChecks &Checks, llvm::Value *Set);

  bool hasNotes() const { return WorstMiss != nullptr; }
  /// Passes the notes on to the host.
  void emitEpilogue(llvm::IRBuilderBase &B);

private:
  using Span = BoundsChecks::Span;

  void check(llvm::IRBuilderBase &B, Span &Bytes, const Piece &First,
             const SplitAddress &Address) const;
  void note(llvm::IRBuilderBase &B, uint32_t Miss, llvm::Value *When);
  llvm::Value *missedTaint(llvm::IRBuilderBase &B);

  Places &Memory;
  MapContext &Context;
  bool MayBeIdle;
  /// This holds what NoteMiss takes; see DeviceCalls.def.
  llvm::AllocaInst *WorstMiss = nullptr;
  llvm::Value *AllIfActive = nullptr;
};

} // namespace gputaint

#endif
