//===- Pointees.h - Traces pointers to what they point into -----*- C++ -*-===//
//
// If the pass knows which array an access goes to, it can use that array's
// shadow directly, and the filter can drop arrays that never hold a secret. A
// pointer that cannot be traced is looked up at run time instead.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_FILTER_POINTEES_H
#define GPUTAINT_PASSES_FILTER_POINTEES_H

#include "passes/target/Target.h"

namespace gputaint {

/// What the pass knows of the memory that a pointer points into.
struct Pointee {
  enum KindTy : uint8_t {
    /// The memory is a literal or a kernel's parameter, which is always clean.
    Clean,
    /// The memory is global. Object is the kernel argument or the variable that
    /// the pointer is probably derived from.
    Global,
    /// For these two, Object is the one shared variable or alloca that the
    /// pointer points into.
    Shared,
    Local,
    /// The pointer cannot be traced.
    Any,
  };

  KindTy Kind = Any;
  llvm::Value *Object = nullptr;

  bool isArray() const { return Kind == Shared || Kind == Local; }
};

/// Whether the host, or a kernel, can put a secret in this device variable.
bool canHoldSecret(const llvm::GlobalVariable &G);

class Pointees {
public:
  explicit Pointees(const Target &T) : T(T) {}

  /// Returns what \p Pointer points into when the function \p User uses it.
  /// Only a kernel knows where the shadows of its shared variables are, so in
  /// any other function a pointer to one gives Pointee::Any.
  Pointee of(const llvm::Value *Pointer, const llvm::Function &User);

  /// Whether some access may reach the shared variable or alloca \p Array by a
  /// pointer that of() does not trace to it.
  bool escapes(const llvm::Value &Array);

private:
  Pointee ofObject(const llvm::Value *Object) const;
  bool isTracedAccess(const llvm::Use &U, const llvm::Value &Array);

  const Target &T;
  llvm::DenseMap<const llvm::Value *, Pointee> Traced;
  llvm::DenseMap<const llvm::Value *, bool> Escapes;
};

} // namespace gputaint

#endif
