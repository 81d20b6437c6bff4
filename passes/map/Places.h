//===- Places.h - Where the shadow of each access is ------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_PLACES_H
#define GPUTAINT_PASSES_MAP_PLACES_H

#include "passes/map/Context.h"

namespace gputaint {

/// What the pass knows of the memory that an access goes to.
struct Place {
  enum KindTy : uint8_t {
    /// The taint map has its bits.
    Global,
    /// Whether it is on chip is decided at run time.
    Any,
    /// The address is made from one of AMD's buffer descriptors.
    Buffer,
    Shared,
    Local,
  };

  bool isArray() const { return Kind == Shared || Kind == Local; }

  KindTy Kind;
  /// The array, or for Global the parameter or variable that the pointer is
  /// made from, if that is known.
  llvm::Value *Object = nullptr;

  /// \name For an array
  /// @{
  /// Its size in bytes as an i32, which is 0 if it has got no shadow.
  llvm::Value *Extent = nullptr;
  /// Its shadow, and the i32 size of that without its tail.
  llvm::Value *Shadow = nullptr, *ShadowBytes = nullptr;
  /// Whether accesses that the pass cannot trace to it may reach it.
  bool Escapes = false;
  /// @}
};

/// Emits a function's prologue: the shadows of its arrays, and the chain of
/// those that escape.
class Places {
public:
  /// \p Areas is the chain that the caller passed, or null in a kernel.
  Places(llvm::Function &F, llvm::Value *Areas, MapContext &Context);

  /// Returns std::nullopt if what \p Pointer points into is not tracked.
  std::optional<Place> of(llvm::Value *Pointer) const;
  /// Returns a new abi::Scope. All come before any other request.
  llvm::Value *addScope(Declared As);
  void placeAtEndOfPrologue(llvm::IRBuilderBase &Other) const {
    Other.SetInsertPoint(&*B.GetInsertPoint());
  }
  /// Returns the chain of all arrays that escape, or null if there is none.
  llvm::Value *areas() const { return Areas; }
  /// Returns a chain in which the runtime finds \p Where.
  llvm::Value *areasFor(const Place &Where);

  llvm::AllocaInst *addSlot(llvm::Type *Ty, const llvm::Twine &Name);

  /// Allows no further requests.
  void endPrologue() { B.GetInsertPoint()->eraseFromParent(); }
  bool hasLease() const { return Lease != nullptr; }
  void emitEpilogue(llvm::IRBuilderBase &AtExit);

private:
  void addLocalArrays();
  void addSharedArrays(const Footprint &Reach);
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
  /// Those of a kernel's shared arrays that an untraced pointer may reach.
  llvm::SmallVector<llvm::Value *> EscapedShared;
};

} // namespace gputaint

#endif
