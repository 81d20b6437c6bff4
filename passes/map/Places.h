//===- Places.h - Where the shadow of each access is ------------*- C++ -*-===//
//
// A function's prologue makes a shadow for each of its arrays that the filter
// keeps. A local array's shadow is another alloca. The shadows of a kernel's
// shared arrays go into shared memory if there is room, and otherwise into
// global memory that the block leases until it ends.
//
// Most accesses can be traced to their array at compile time. An array escapes
// if a pointer that cannot be traced may reach it. The prologue describes each
// such array in an abi::Area on the stack, and links that into a chain which is
// passed down to callees:
//
//   areas --> callee's array --> caller's array --> shared array --> null
//
// The device runtime searches the chain for an untraced pointer that leads to
// shared or local memory.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_PLACES_H
#define GPUTAINT_PASSES_MAP_PLACES_H

#include "passes/map/Context.h"

namespace gputaint {

/// What the pass knows of the memory that an access goes to.
struct Place {
  enum KindTy : uint8_t {
    /// The memory is global, so its taint is in the taint map.
    Global,
    /// The memory may be global, shared or local, which is found out at run
    /// time.
    Any,
    /// The address is made from one of AMD's buffer descriptors.
    Buffer,
    Shared,
    Local,
  };

  bool isArray() const { return Kind == Shared || Kind == Local; }

  KindTy Kind;
  /// The shared or local array. For Global, this is the parameter or variable
  /// that the pointer is derived from, or null if that is not known.
  llvm::Value *Object = nullptr;

  /// \name For an array
  /// @{
  /// The array's size in bytes, as an i32. It is 0 at run time if no shadow
  /// could be leased, so that every access misses.
  llvm::Value *Extent = nullptr;
  /// The address of the array's shadow, and the size of that without its tail,
  /// as an i32.
  llvm::Value *Shadow = nullptr, *ShadowBytes = nullptr;
  /// Whether an access that the pass cannot trace may reach the array.
  bool Escapes = false;
  /// @}
};

/// Emits a function's prologue: the shadows of its arrays, and the chain of
/// those that escape.
class Places {
public:
  /// \p Areas is the chain that the caller passed, or null in a kernel.
  Places(llvm::Function &F, llvm::Value *Areas, MapContext &Context);

  /// Returns the place that \p Pointer points into, or std::nullopt if that
  /// memory is not tracked.
  std::optional<Place> of(llvm::Value *Pointer) const;
  /// Adds an abi::Scope to the prologue, and returns its address. Scopes join
  /// the chain of areas, so all must be added before that is first used.
  llvm::Value *addScope(Declared As);
  /// Makes \p Other insert at the end of the prologue so far.
  void placeAtEndOfPrologue(llvm::IRBuilderBase &Other) const {
    Other.SetInsertPoint(&*B.GetInsertPoint());
  }
  /// Returns the chain of all arrays that escape, or null if there is none.
  llvm::Value *areas() const { return Areas; }
  /// Returns the chain in which the device runtime is to search for \p Where.
  /// For an array, that chain holds the array alone.
  llvm::Value *areasFor(const Place &Where);

  /// Adds an alloca for tracking's own use.
  llvm::AllocaInst *addSlot(llvm::Type *Ty, const llvm::Twine &Name);

  /// Removes the placeholder at the prologue's end. Nothing can be added to the
  /// prologue afterwards.
  void endPrologue() { B.GetInsertPoint()->eraseFromParent(); }
  bool hasLease() const { return Lease != nullptr; }
  /// Emits the code that gives a leased shadow back.
  void emitEpilogue(llvm::IRBuilderBase &AtExit);

private:
  void addLocalArrays();
  void addSharedArrays(const Footprint &KernelFootprint);
  void addArray(Place Array);
  llvm::Value *addArea(const Place &Array, llvm::Value *Next);
  llvm::Value *shadowBytesFor(llvm::Value *Extent);
  llvm::Value *generic(llvm::Value *Pointer);

  llvm::Function &F;
  MapContext &Context;
  llvm::IRBuilder<> B;
  llvm::Value *Areas;
  llvm::DenseMap<const llvm::Value *, Place> KnownArrays;
  /// The chains of one area that areasFor() has made.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> LoneAreas;
  llvm::Value *Lease = nullptr, *LeasedBytes = nullptr;
  /// The kernel's shared arrays that escape.
  llvm::SmallVector<llvm::Value *> EscapedShared;
};

} // namespace gputaint

#endif
