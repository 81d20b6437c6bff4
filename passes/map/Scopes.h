//===- Scopes.h - Follows the pointers that are declared --------*- C++ -*-===//
//
// A parameter that is declared secret, or a sink, says something about a
// pointer and not about the memory behind it. So the pass has to know at run
// time whether an access goes through a pointer that is derived from that
// parameter. The life of such a declaration, from its function's entry to the
// return, is called a scope.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_SCOPES_H
#define GPUTAINT_PASSES_MAP_SCOPES_H

#include "passes/map/Places.h"

namespace gputaint {

/// Gives each pointer that may be derived from a declared one a companion
/// value: the address of that declaration's abi::Scope, or null. The companion
/// stays in its thread, so a pointer that may pass to another thread is
/// reported as untracked.
class Scopes {
public:
  /// Emits all the code for the scopes of \p Program at once. It cannot wait
  /// for the tracker to reach each instruction, because that replaces calls.
  Scopes(llvm::ArrayRef<llvm::Instruction *> Program, Places &ShadowPlaces,
         MapContext &Context);

  /// Returns the companion of the pointer that \p Access reads through, for a
  /// secret, or writes through, for a sink. Returns null if that pointer cannot
  /// be derived from one that is declared \p As.
  llvm::Value *of(Declared As, const llvm::Instruction &Access) const {
    return OfAccess[int(As)].lookup(&Access);
  }

private:
  llvm::Value *scopeOf(Declared As, llvm::Value *V);
  llvm::Value *derive(Declared As, llvm::Instruction &I);
  llvm::Value *address(llvm::IRBuilderBase &B, llvm::Value *V) const;
  void visit(Declared As, llvm::Instruction &I);
  void reportHandOvers(llvm::Instruction &I);
  void reportShuffle(llvm::Instruction &I, llvm::Value *Given);
  /// Whether a declared pointer may have left registers before this function
  /// ends.
  bool mayHaveLeft() const;
  void reportHandOver(llvm::Instruction &I, llvm::Value *Given,
                      llvm::Value *To);

  Places &ShadowPlaces;
  MapContext &Context;
  /// The companion of each value, and of each access. Both arrays are indexed
  /// by Declared.
  llvm::DenseMap<const llvm::Value *, llvm::WeakTrackingVH> OfValue[2];
  llvm::DenseMap<const llvm::Instruction *, llvm::Value *> OfAccess[2];
};

} // namespace gputaint

#endif
