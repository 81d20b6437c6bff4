//===- Declarations.h - Secrets and sinks that the source names -*- C++ -*-===//
//
// The source can declare parameters and variables secret, pointer parameters
// sinks, and functions declassifying. prepare/Annotations.cpp turns those
// declarations into the attributes, metadata and annotation markers that are
// named here, and this file lets the later steps find them.
//
// A declared pointer is a pointer parameter that is secret or a sink. What is
// loaded through a pointer that is derived from a secret one is tainted, and a
// secret that is stored through a pointer derived from a sink is a leak.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_DECLARATIONS_H
#define GPUTAINT_PASSES_ANALYSIS_DECLARATIONS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"

namespace gputaint {

/// Marks a function whose stores are clean. A declassifying function has this
/// attribute, and so have its private copies of all the functions that it
/// calls.
constexpr llvm::StringLiteral CleanStoresAttribute = "gputaint-clean-stores";
/// Marks a function whose result is clean. Only the declassifying function
/// itself has this attribute.
constexpr llvm::StringLiteral CleanResultAttribute = "gputaint-clean-result";
/// Marks a function that is on the ignore list, and so is not tracked.
constexpr llvm::StringLiteral IgnoredAttribute = "gputaint-ignored";
/// On a secret variable, this metadata holds its name, file and line. On an
/// instruction that stands for a declared pointer, it holds the text of the
/// annotation.
constexpr llvm::StringLiteral DeclaredMetadata = "gputaint.declared";
/// The kind of the marker that ends a declared pointer's scope, where its
/// function returns.
constexpr llvm::StringLiteral EndOfScope = "gputaint.end";

/// The text of an annotation marker, which has the form `Kind:Name`. A marker
/// is an instruction that carries a declaration through the optimiser.
struct AnnotationMarker {
  /// One of the strings in common/abi/Annotations.h, or EndOfScope.
  llvm::StringRef Kind;
  /// The name of what is declared. In a marker that ends a scope, this is the
  /// Kind of the marker that started it.
  llvm::StringRef Name;
};

/// Returns the text of \p V if it is one of gputaint's annotation markers.
/// Those are calls to LLVM's annotation intrinsics, which the optimiser cannot
/// see through, or the no-ops that exposeDeclaredPointers() makes of them.
std::optional<AnnotationMarker> markerOf(const llvm::Value &V);

enum class Declared : uint8_t { Secret, Sink };

/// Returns what \p V is declared as, if it is a declared pointer itself. A
/// pointer that is only derived from one gives std::nullopt.
std::optional<Declared> declaredAs(const llvm::Value &V);

/// Finds the values of a module that may be derived from a declared pointer.
/// map/Scopes.h then decides at run time whether they are.
class DeclaredPointers {
public:
  explicit DeclaredPointers(llvm::Module &M);

  /// Whether \p V may be derived from a pointer that is declared \p As.
  bool mayBe(Declared As, const llvm::Value *V) const;
  /// Whether the module may see any declared pointer at all.
  bool mayHaveAny() const {
    return !Derived[0].empty() || !Derived[1].empty() || LeavesRegisters[0];
  }
  /// Whether a pointer that is declared \p As can leave the registers, by being
  /// stored, returned or passed to a function. If so, every pointer that enters
  /// the registers could be that one, and is looked up at run time; see
  /// abi::Scope.
  bool canLeave(Declared As) const { return LeavesRegisters[int(As)]; }

  /// Whether the user of \p U derives its result from that operand, as pointer
  /// arithmetic or a cast does.
  static bool passesOn(const llvm::Use &U);
  /// Whether \p U takes an address out of the registers in which the analysis
  /// can follow it, as a store or a call does.
  static bool leavesRegisters(const llvm::Use &U);
  /// Returns the address of which \p V is the upper half, or null. Shuffles
  /// move a pointer in halves, and its lower half alone is only an offset.
  static llvm::Value *wholeOfUpperHalf(llvm::Value &V);
  /// Whether \p V is a pointer, or an integer that may be one.
  static bool mayBeAddress(const llvm::Value &V);
  /// Whether \p V may be an address that enters the registers, from memory or
  /// from another function.
  static bool entersRegisters(const llvm::Value &V);

private:
  void spread(Declared As, llvm::SmallVector<const llvm::Value *> Work);

  /// Both arrays are indexed by Declared.
  llvm::DenseSet<const llvm::Value *> Derived[2];
  bool LeavesRegisters[2] = {};
};

/// A store that leaks whenever it runs, and the names of the secret and the
/// sink.
struct CertainLeak {
  const llvm::Instruction *Store;
  llvm::StringRef Secret, Sink;
};

class Target;

/// Returns the stores of \p F that put a declared secret in a sink whenever
/// they run. The compiler warns of these.
llvm::SmallVector<CertainLeak> findCertainLeaks(llvm::Function &F,
                                                const Target &T);

} // namespace gputaint

#endif
