//===- ShadowMemory.h - Emits a function's accesses to shadows --*- C++ -*-===//
//
// This folder emits the code that reads and writes the taint of memory. Where
// that taint is kept depends on what the pass knows of the pointer:
//
//   pointer leads to     its taint is in                    see
//   ------------------   --------------------------------   --------------
//   global memory        the taint map                      abi/TaintMap.h
//   one shared array     a shadow in shared memory, or      Places.h,
//                        one leased in global memory        Arrays.h
//   one local array      a shadow in the same stack frame   the same
//   any of these         one of them, found at run time     Places.h
//
// The register shadow asks ShadowMemory to load and store Taints. It picks the
// call to the device runtime that suits the place, and supplies the flags and
// the events under which findings are recorded.
//
// The folder also writes what the host must know of a module: its sites, events
// and variables (ModuleTables.h), and what each kernel may read and write
// (KernelSummaries.h).
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_SHADOWMEMORY_H
#define GPUTAINT_PASSES_MAP_SHADOWMEMORY_H

#include "passes/map/Arrays.h"

namespace gputaint {

/// Describes one address operand by which the instruction I accesses memory.
struct Access {
  llvm::Instruction &I;
  llvm::Value *Pointer;
  /// The memory that Pointer leads to, or std::nullopt if that is not tracked.
  std::optional<Place> Where;
  llvm::Align Alignment;
  /// The abi::AccessFlags that follow from the instruction.
  uint32_t Flags = 0;
  /// If Pointer is one of AMD's buffer descriptors, this is the access's
  /// effect. Otherwise it is null.
  const Effect *Buffer = nullptr;

  /// Whether the instruction may hand data to another thread with no barrier.
  bool synchronizes() const;
  /// Returns the most bytes that one call to the device runtime handles. A
  /// longer access is tracked in parts of this size.
  unsigned step() const;
};

/// The result of a load from a shadow.
struct LoadedBits {
  /// Returns the number of the root in Bits that has the taint of the load's
  /// byte \p Byte.
  unsigned rootOf(unsigned Byte) const {
    return IsSpread ? (Byte / 4 * 8) + (Byte % 4) : Byte;
  }
  /// Emits the joined taint of the bytes in the mask \p Bytes.
  llvm::Value *join(llvm::IRBuilderBase &B, uint32_t Bytes) const;
  /// Taints every byte if the load has gone outside its array. The i32
  /// \p Missed has all bits set in that case, and is otherwise 0.
  void addMiss(llvm::IRBuilderBase &B, llvm::Value *Missed);

  /// The taint of the Size bytes that were loaded, as Taints.
  llvm::Value *Bits;
  unsigned Size;
  /// Whether the bits of each four bytes lie in a byte of their own, as they do
  /// in an array's shadow without labels.
  bool IsSpread = false;
};

class ShadowMemory {
public:
  ShadowMemory(llvm::Function &F, Places &ShadowPlaces, MapContext &Context);

  Access access(llvm::Instruction &I, unsigned Operand,
                llvm::Align Alignment) const;
  Access access(llvm::Instruction &I, const Effect &E,
                llvm::Align Alignment) const;
  /// Emits the address of the \p Size bytes at \p Offset in \p A.
  llvm::Value *addressOf(llvm::IRBuilderBase &B, const Access &A,
                         unsigned Offset, unsigned Size) const;

  /// Plans the bounds checks of the stores in \p BB. This must come before any
  /// instrumentation is added to the block.
  void enterBlock(llvm::BasicBlock &BB);

  /// Emits a load of the taint of \p Size bytes at \p Offset in \p A, whose
  /// memory must be tracked. \p Fences are abi::AccessFlags.
  llvm::Value *load(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                    unsigned Size, uint32_t Fences);
  /// Emits a store of the Taints \p Set, which replace the taint of the bytes
  /// in the mask \p Covered and are added to that of the others. Returns a mask
  /// of the bytes that are to be withheld, or null if there can be none.
  llvm::Value *store(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                     unsigned Size, llvm::Value *Set, llvm::Value *Covered,
                     uint32_t Fences);
  /// Completes a store that hands data to other threads, for which store() has
  /// only added \p Set. After a fence, the bytes in \p Covered lose all other
  /// taint.
  void cleanAfterStore(llvm::IRBuilderBase &B, const Access &A, unsigned Offset,
                       unsigned Size, llvm::Value *Set, uint32_t Covered);

  /// Does the work of store() for an access of one step that is not to an
  /// array. Instead of a mask, it returns the abi::StoredWords that are to
  /// arrive in place of \p Data.
  llvm::Value *storeValue(llvm::IRBuilderBase &B, const Access &A,
                          unsigned Size, llvm::Value *Set, llvm::Value *Data);

  /// A plain load from an array is split into locate(), which checks its
  /// bounds, and loadCell(), which reads the shadow and may be skipped. The
  /// caller adds Cell::Missed to the result.
  Arrays::Cell locate(llvm::IRBuilderBase &B, const Piece &Bytes,
                      BoundsChecks &Checks) {
    return ArrayShadows.locateLoad(B, Bytes, Checks);
  }
  LoadedBits loadCell(llvm::IRBuilderBase &B, const Piece &Bytes,
                      const Arrays::Cell &At) const;
  /// Emits the shadow access of a plain load that is not from an array. With a
  /// \p Count above 1, it returns the OR of that many loads, each \p Stride
  /// bytes after the last.
  LoadedBits loadPiece(llvm::IRBuilderBase &B, const Piece &Bytes,
                       unsigned Count, unsigned Stride);

  /// Emits an i1 that is false as long as no secret has been stored in
  /// \p Array, which must be shared and must not escape.
  llvm::Value *hasHeldSecret(llvm::IRBuilderBase &B, const Place &Array);

  /// Emits the tracking of a copy or a fill of any length; see Copy in
  /// DeviceCalls.def. \p From is null for a fill, and \p Flags is an i32 of
  /// abi::CopyFlags.
  llvm::Value *copy(llvm::IRBuilderBase &B, const Access &To,
                    const Access *From, llvm::Value *Byte, llvm::Value *Size,
                    llvm::Value *Flags, llvm::Value *Added);
  /// Emits the origin that the store \p I leaves in \p Where, from which the
  /// host makes routes; see abi::originOf().
  llvm::Value *originOf(llvm::IRBuilderBase &B, const llvm::Instruction &I,
                        const Place &Where);

  /// Completes the prologue, and emits the epilogues. This must come after the
  /// function's last access.
  void finish();

private:
  uint32_t flagsFor(const Place &Where) const;
  llvm::Constant *unknownEvent(const llvm::Instruction &I, const Place &Where,
                               bool Loads);

  llvm::Function &F;
  Places &ShadowPlaces;
  MapContext &Context;
  bool MayBeIdle;
  Arrays ArrayShadows;
  BoundsChecks StoresOfBlock;

  /// A call that may put taint in a shared array. Set is the taint that it
  /// stores, as Taints or as a joined taint.
  struct SharedStore {
    llvm::Instruction *Call;
    llvm::Value *Array;
    llvm::Value *Set;
  };
  llvm::SmallVector<SharedStore> SharedStores;
  /// For each array that hasHeldSecret() was asked about, the address of its
  /// shadow's tail, where that flag is kept. finish() makes the array's stores
  /// set the flag.
  llvm::DenseMap<llvm::Value *, llvm::Value *> MarkedTails;
};

} // namespace gputaint

#endif
