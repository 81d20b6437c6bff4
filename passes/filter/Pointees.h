//===- Pointees.h - Traces pointers to what they point into -----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_FILTER_POINTEES_H
#define GPUTAINT_PASSES_FILTER_POINTEES_H

#include "passes/target/Target.h"

namespace gputaint {

struct Pointee {
  enum KindTy : uint8_t {
    /// Literals and kernel parameters, which never hold a secret (rule 8).
    Clean,
    /// Object is the kernel argument or variable that it probably points into.
    Global,
    /// Object is the one variable or alloca that it points into.
    Shared,
    Local,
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

  /// Only a kernel knows where the shadows of its shared variables are, so in
  /// other functions those are `Any`.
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
