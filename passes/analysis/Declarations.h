//===- Declarations.h - Secrets and sinks that the source names -*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_DECLARATIONS_H
#define GPUTAINT_PASSES_ANALYSIS_DECLARATIONS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"

namespace gputaint {

/// On a declassifying function, and on copies of all that it calls.
constexpr llvm::StringLiteral CleanStoresAttribute = "gputaint-clean-stores";
/// On the declassifying function alone.
constexpr llvm::StringLiteral CleanResultAttribute = "gputaint-clean-result";
constexpr llvm::StringLiteral IgnoredAttribute = "gputaint-ignored";
/// On a secret variable: its name, file and line. On an instruction that stands
/// for a declared pointer: the text of its annotation.
constexpr llvm::StringLiteral DeclaredMetadata = "gputaint.declared";
/// The text of the marker at the end of a declared pointer's function.
constexpr llvm::StringLiteral EndOfScope = "gputaint.end";

struct Marker {
  /// One of common/abi/Annotations.h, or EndOfScope.
  llvm::StringRef Kind;
  /// At the end of a scope, the scope's Kind.
  llvm::StringRef Name;
};

/// A marker is an annotation intrinsic, which the optimiser cannot see through.
std::optional<Marker> markerOf(const llvm::Value &V);

enum class Declared : uint8_t { Secret, Sink };

/// Nothing unless \p V is a declared pointer itself.
std::optional<Declared> declaredAs(const llvm::Value &V);

/// Which values may be made from a pointer that is declared secret, or a sink.
class DeclaredPointers {
public:
  explicit DeclaredPointers(llvm::Module &M);

  bool mayBe(Declared As, const llvm::Value *V) const;
  /// Whether the module may see any declared pointer at all.
  bool mayHaveAny() const {
    return !Made[0].empty() || !Made[1].empty() || Leaves[0];
  }
  /// Whether such pointers can leave registers. Any pointer that enters them
  /// then has to be looked up; see abi::Scope.
  bool canLeave(Declared As) const { return Leaves[int(As)]; }

  /// Whether the user of \p U is made from it.
  static bool passesOn(const llvm::Use &U);
  /// Whether an address leaves registers by \p U.
  static bool leaves(const llvm::Use &U);
  /// Returns the address of which \p V is the upper half, or null. Shuffles
  /// move a pointer in halves, and its lower half alone is only an offset.
  static llvm::Value *wholeOfUpperHalf(llvm::Value &V);
  /// Whether \p V is a pointer, or an integer that may be one.
  static bool mayBeAddress(const llvm::Value &V);
  /// Whether \p V comes from memory, or from another function.
  static bool enters(const llvm::Value &V);

private:
  void spread(Declared As, llvm::SmallVector<const llvm::Value *> Work);

  llvm::DenseSet<const llvm::Value *> Made[2];
  bool Leaves[2] = {};
};

struct CertainLeak {
  const llvm::Instruction *Store;
  llvm::StringRef Secret, Sink;
};

class Target;

/// The stores of \p F that put a declared secret in a sink whenever they run.
llvm::SmallVector<CertainLeak> findCertainLeaks(llvm::Function &F,
                                                const Target &T);

} // namespace gputaint

#endif
