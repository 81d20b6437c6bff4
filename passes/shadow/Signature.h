//===- Signature.h - How taint crosses a call -------------------*- C++ -*-===//
//
// GPUs have no thread-local storage. A tracked function's body moves to a clone
// that also takes the chain of escaped arrays and then mask words: the bytes of
// each tracked argument, and one bit of control taint. Masks of its result come
// back in a struct beside it. The original stays as a thunk for other modules.
//
// In relocatable code the clone of an external function is external too, and
// tracks everything. Each file that calls it has a weak one to fall back on.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_SIGNATURE_H
#define GPUTAINT_PASSES_SHADOW_SIGNATURE_H

#include "common/abi/TaintMap.h"
#include "passes/filter/Filter.h"

namespace gputaint {

struct Signature {
  /// Moves the body of \p F, which is not a kernel.
  Signature(llvm::Function &F, const Filter &Keep, abi::Layout Map);

  /// Calls the clone, and returns the result and then its masks.
  llvm::SmallVector<llvm::Value *>
  emitCall(llvm::IRBuilderBase &B, llvm::ArrayRef<llvm::Value *> Args,
           llvm::Value *Areas, llvm::ArrayRef<llvm::Value *> Masks) const;

  llvm::Function *Clone = nullptr;
  /// For each original argument; 0 if it is not tracked.
  llvm::SmallVector<unsigned> ArgumentBits;
  bool HasControl = false;
  /// Whether two more roots for each argument come last, and one more for the
  /// result; see Checks.cpp.
  bool TellsCauses = false;
  /// These count roots, as ArgumentBits do, and the words that hold them.
  unsigned ParameterBits = 0, ResultBits = 0, ParameterWords = 0;
};

/// Removes the claims about \p F, and its calls, that added code makes false.
void dropStaleAttributes(llvm::Function &F);

} // namespace gputaint

#endif
