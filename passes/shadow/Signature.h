//===- Signature.h - How taint crosses a call -------------------*- C++ -*-===//
//
// GPUs have no thread-local storage, so taint crosses a call in registers. A
// tracked function's body moves to a clone that has more parameters and
// results:
//
//          R  f         (A a, B b)
//   {R, i32}  f.gputaint(A a, B b, ptr areas, i32 taint)
//
// `areas` is the chain of the callers' arrays that escape; see map/Places.h.
// The words after it hold a root for each byte of each tracked argument, and
// one for the control taint of the call. The roots of the result come back
// beside it. The original function stays, as a thunk that passes clean
// arguments, for callers that are not tracked.
//
// In relocatable code the clone of an external function is external too, and
// tracks everything. Each file that calls it has a weak clone to fall back on,
// which reports the call as `untracked`.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_SIGNATURE_H
#define GPUTAINT_PASSES_SHADOW_SIGNATURE_H

#include "common/abi/TaintMap.h"
#include "passes/filter/Filter.h"

namespace gputaint {

struct Signature {
  /// Creates the clone of \p F, which must not be a kernel, moves the body
  /// there, and makes \p F a thunk.
  Signature(llvm::Function &F, const Filter &ValueFilter, abi::Layout Map);

  /// Emits a call to the clone. Returns the original result, followed by the
  /// words that hold its roots.
  llvm::SmallVector<llvm::Value *>
  emitCall(llvm::IRBuilderBase &B, llvm::ArrayRef<llvm::Value *> Args,
           llvm::Value *Areas, llvm::ArrayRef<llvm::Value *> Masks) const;

  llvm::Function *Clone = nullptr;
  /// The number of roots for each original argument, which is 0 if it is not
  /// tracked.
  llvm::SmallVector<unsigned> ArgumentRoots;
  bool HasControl = false;
  /// Whether the checks' direct taints are passed too. They take two more roots
  /// for each argument, which come last, and one more for the result; see
  /// Checks.cpp.
  bool HasDirectTaint = false;
  /// The number of roots that are passed and returned in all, and the number of
  /// words that hold the former.
  unsigned ParameterRoots = 0, ResultRoots = 0, ParameterWords = 0;
};

/// Removes from \p F, and from the calls that it makes, the attributes that
/// shadow code would make false, such as that of not touching memory.
void dropStaleAttributes(llvm::Function &F);

} // namespace gputaint

#endif
