//===- Places.h - Where the shadow of each access is ------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_PLACES_H
#define GPUTAINT_PASSES_MAP_PLACES_H

#include "common/abi/Module.h"
#include "passes/shadow/Context.h"

namespace gputaint {

/// The leading arguments of the device runtime's accesses.
struct Place {
  abi::Space Kind;
  llvm::Value *Origin, *Extent, *Shadow;
  /// Offsets in the shadow are aligned no more than this.
  llvm::Align BaseAlign;
  /// If Shadow may be missing or short, a clean one for abi::MaxSpan bytes.
  llvm::Value *Spare = nullptr;

  bool isArray() const {
    return Kind == abi::Space::Shared || Kind == abi::Space::Local;
  }
};

/// Emits a function's prologue: the shadows of its arrays, the chain of those
/// that escape, and one directory look-up for each global pointer in use.
class Places {
public:
  /// \p Areas is the chain that the caller passed, or null in a kernel.
  Places(llvm::Function &F, llvm::Value *Areas, TrackContext &Context);

  /// Nothing if what \p Pointer points into is not tracked.
  std::optional<Place> of(llvm::Value *Pointer, bool Reads);
  /// Returns a new abi::Scope. All come before any other request.
  llvm::Value *addScope(llvm::Constant *Declaration, Declared As);
  void placeAtEndOfPrologue(llvm::IRBuilderBase &Other) const {
    Other.SetInsertPoint(&*B.GetInsertPoint());
  }
  llvm::Value *areas() const { return Areas; }

  llvm::AllocaInst *addSlot(llvm::Type *Ty, const llvm::Twine &Name);

  /// Allows no further requests.
  void endPrologue() { B.GetInsertPoint()->eraseFromParent(); }
  bool hasLease() const { return Lease != nullptr; }
  void emitEpilogue(llvm::IRBuilderBase &AtExit);

private:
  void addLocalArrays();
  void addSharedArrays(const Footprint &Reach);
  void addArray(llvm::Value &Array, abi::Space Kind, llvm::Value *Extent,
                llvm::Value *Shadow);
  llvm::Value *generic(llvm::Value *Pointer);

  llvm::Function &F;
  TrackContext &Context;
  llvm::IRBuilder<> B;
  llvm::Value *Areas;
  llvm::DenseMap<const llvm::Value *, Place> Known;
  /// The hints of the regions that are logged as read.
  llvm::SmallPtrSet<const llvm::Value *, 8> Read;
  llvm::Value *Lease = nullptr, *LeasedWords = nullptr, *Spare = nullptr;
  /// Those of a kernel's shared arrays that an untraced pointer may reach.
  llvm::SmallVector<llvm::Value *> EscapedShared;
};

} // namespace gputaint

#endif
