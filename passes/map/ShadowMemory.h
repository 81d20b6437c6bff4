//===- ShadowMemory.h - Emits a function's accesses to shadows --*- C++ -*-===//
//
// The register shadow asks this class to load and store Taints. It
// picks the call to the device runtime that suits the place, and supplies the
// flags and events.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_SHADOWMEMORY_H
#define GPUTAINT_PASSES_MAP_SHADOWMEMORY_H

#include "passes/map/Arrays.h"

namespace gputaint {

/// One operand by which an instruction accesses memory.
struct Access {
  llvm::Instruction &I;
  llvm::Value *Pointer;
  /// This is std::nullopt if the memory is not tracked.
  std::optional<Place> Where;
  llvm::Align Alignment;
  /// The abi::AccessFlags that follow from the instruction.
  uint32_t Flags = 0;
  /// This is set if Pointer is a descriptor.
  const Effect *Buffer = nullptr;

  /// Whether the instruction may hand data to another thread with no barrier.
  bool synchronizes() const;
  /// The most bytes that one call to the runtime handles.
  unsigned step() const;
};

/// The result of a load from a shadow.
struct LoadedBits {
  /// The root that has the taint of the load's byte \p Byte.
  unsigned rootOf(unsigned Byte) const {
    return IsSpread ? (Byte / 4 * 8) + (Byte % 4) : Byte;
  }
  /// Returns the join of the bytes in the mask \p Bytes.
  llvm::Value *join(llvm::IRBuilderBase &B, uint32_t Bytes) const;
  /// Adds the i32 \p Missed, which has all bits or none, to each byte.
  void addMiss(llvm::IRBuilderBase &B, llvm::Value *Missed);

  /// These are Taints.
  llvm::Value *Bits;
  unsigned Size;
  /// Whether each four bits have a byte to themselves, as in an array's shadow
  /// without labels.
  bool IsSpread = false;
};

class ShadowMemory {
public:
  ShadowMemory(llvm::Function &F, Places &Memory, MapContext &Context);

  Access access(llvm::Instruction &I, unsigned Operand,
                llvm::Align Alignment) const;
  Access access(llvm::Instruction &I, const Effect &E,
                llvm::Align Alignment) const;
  /// Returns the address of \p Size bytes at \p Offset in \p A.
  llvm::Value *addressOf(llvm::IRBuilderBase &B, const Access &A,
                         unsigned Offset, unsigned Size) const;

  /// Comes before any instrumentation is added to \p BB.
  void enterBlock(llvm::BasicBlock &BB);

  /// Returns the taint of \p Size bytes at \p Offset in \p A, whose memory is
  /// tracked. \p Fences are abi::AccessFlags.
  llvm::Value *load(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                    unsigned Size, uint32_t Fences);
  /// See Store in DeviceCalls.def. Returns a mask of
  /// the bytes that are to be withheld, or null if there can be none.
  llvm::Value *store(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                     unsigned Size, llvm::Value *Set, llvm::Value *Covered,
                     uint32_t Fences);
  /// Ends a store that hands data to other threads, which has only added \p Set
  /// so far. Past a fence, the bytes in \p Covered lose all other taint.
  void cleanAfterStore(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                       unsigned Size, llvm::Value *Set, uint32_t Covered);

  /// This is for a store that is not to an array, and takes one step. It
  /// returns the abi::StoredWords that are to arrive in place of \p Data.
  llvm::Value *storeValue(llvm::IRBuilderBase &B, const Access &A,
                          unsigned Size, llvm::Value *Set, llvm::Value *Data);

  /// A plain load from an array takes two steps, so that the second can be
  /// skipped. The caller adds Cell::Missed to the result.
  Arrays::Cell locate(llvm::IRBuilderBase &B, const Piece &Bytes,
                      BoundsChecks &Checks) {
    return OnChip.locateLoad(B, Bytes, Checks);
  }
  LoadedBits loadCell(llvm::IRBuilderBase &B, const Piece &Bytes,
                      const Arrays::Cell &At) const;
  /// This is for a plain load that is not from an array, or for a series of
  /// them; see LoadSeries in DeviceCalls.def.
  LoadedBits loadPiece(llvm::IRBuilderBase &B, const Piece &Bytes,
                       unsigned Count, unsigned Stride);

  /// Returns an i1 that is false while no secret has been stored in \p Array,
  /// which is shared and does not escape.
  llvm::Value *hasHeldSecret(llvm::IRBuilderBase &B, const Place &Array);

  /// Follows a copy or fill of any length; see Copy in DeviceCalls.def.
  /// \p Flags is an i32 of abi::CopyFlags.
  llvm::Value *copy(llvm::IRBuilderBase &B, const Access &To,
                    const Access *From, llvm::Value *Byte, llvm::Value *Size,
                    llvm::Value *Flags, llvm::Value *Added);
  /// Emits the abi::originOf() the store \p I, which goes to \p Where.
  llvm::Value *originOf(llvm::IRBuilderBase &B, const llvm::Instruction &I,
                        const Place &Where);

  /// Comes after the last access, and ends the prologue.
  void finish();

private:
  uint32_t flagsFor(const Place &Where) const;
  llvm::Constant *unknownEvent(const llvm::Instruction &I, const Place &Where,
                               bool Loads);

  llvm::Function &F;
  Places &Memory;
  MapContext &Context;
  bool MayBeIdle;
  Arrays OnChip;
  BoundsChecks StoresOfBlock;

  /// A call that may put taint in a shared array. Set is its Taints, or a join.
  struct SharedStore {
    llvm::Instruction *Call;
    llvm::Value *Array;
    llvm::Value *Set;
  };
  llvm::SmallVector<SharedStore> SharedStores;
  /// For each array that hasHeldSecret() was asked about, the tail of its
  /// shadow.
  llvm::DenseMap<llvm::Value *, llvm::Value *> MarkedTails;
};

} // namespace gputaint

#endif
