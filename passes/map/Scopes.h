//===- Scopes.h - Follows the pointers that are declared --------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_SCOPES_H
#define GPUTAINT_PASSES_MAP_SCOPES_H

#include "passes/map/Places.h"

namespace gputaint {

/// Gives each pointer that may be made from a declared one a second value: the
/// address of that one's abi::Scope, or null. That value stays in its thread,
/// so a pointer that may pass to another thread is reported as untracked.
class Scopes {
public:
  /// Emits all its code at once, since tracking replaces calls.
  Scopes(llvm::ArrayRef<llvm::Instruction *> Program, Places &Memory,
         MapContext &Context);

  /// For a pointer operand of an access. Null if it is in no such scope.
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

  Places &Memory;
  MapContext &Context;
  llvm::DenseMap<const llvm::Value *, llvm::WeakTrackingVH> Known[2];
  llvm::DenseMap<const llvm::Instruction *, llvm::Value *> OfAccess[2];
};

} // namespace gputaint

#endif
