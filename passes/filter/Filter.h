//===- Filter.h - Decides what gets a shadow --------------------*- C++ -*-===//
//
// One dependence graph spans the module: data, address and control edges,
// through calls and through the arrays that do not escape. A forward search
// from the sources finds what can be tainted, and a backward search from the
// sinks what can matter. Only what both reach is tracked.
//
// An array that may be read before it is written is a source too, since the
// option `stale` makes its old contents a secret at run time.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_FILTER_FILTER_H
#define GPUTAINT_PASSES_FILTER_FILTER_H

#include "passes/analysis/ControlRegions.h"
#include "passes/analysis/Declarations.h"
#include "passes/analysis/PrivateArrays.h"
#include "passes/filter/Pointees.h"

#include "llvm/ADT/BitVector.h"

#include <map>

namespace gputaint {

struct FilterOptions {
  bool Forward = true, Backward = true;
  /// Rule 4, for what is loaded and what is stored, and rule 5.
  bool LoadAddress = true, StoreAddress = true, Control = true;
  /// Whether a clean zero or infinity hides a finite floating-point secret.
  bool FiniteZeros = false;
  /// Whether secret-dependent branches, addresses and divisions are findings.
  bool ChecksBranches = false, ChecksAddresses = false, ChecksDivisions = false;

  /// Whether the checks pass over taint that comes only from a branch. That
  /// branch is then a finding itself.
  bool tellsCauses() const { return ChecksBranches && Control; }
  /// Whether no rule lets a byte that depends on a secret count as clean.
  bool missesNothing() const { return StoreAddress && Control && !FiniteZeros; }
};

class Filter {
public:
  /// What a node of the graph stands for, given its llvm::Value.
  enum Role : uint8_t {
    /// An instruction's result, or an argument.
    Result,
    /// What an alloca or a shared variable holds.
    Contents,
    /// What a function returns.
    Returned,
    /// The control taint of a block, or that which a function is called under.
    Control,
    /// The control taint of a ControlRegions::Join.
    Region,
  };

  Filter(llvm::Module &M, const Target &T, FilterOptions Options);

  bool keeps(const llvm::Value *V, Role As = Result) const;

  /// The forward pass's answers, whichever filters are on. The first is for the
  /// program's secrets, and the second for stale memory.
  bool canBeTainted(const llvm::Value *V, Role As) const {
    return isIn(Taintable, V, As);
  }
  bool canBeStale(const llvm::Value *V, Role As) const {
    return isIn(MayBeStale, V, As);
  }

  /// Whether \p Array, which is shared or local, may show what an earlier
  /// kernel left in it.
  bool mayBeReadUnwritten(const llvm::Value &Array) const;
  /// Whether a pointer that cannot be traced may lead to such an array.
  bool letsUnwrittenEscape() const { return UnwrittenEscapes; }

  /// Lists, for each function of \p M, the values that get a shadow.
  void print(llvm::raw_ostream &OS, const llvm::Module &M) const;

  const FilterOptions &options() const { return Options; }
  const DeclaredPointers &declared() const { return Named; }
  /// This knows no array unless FilterOptions::tellsCauses().
  const PrivateArrays &privateArrays() const { return Private; }
  Pointees &pointees() { return Pointers; }
  const ControlRegions &regions(const llvm::Function &F) const {
    return Regions.at(&F);
  }

private:
  using Node = unsigned;
  static constexpr Node Source = 0, Sink = 1, Unwritten = 2;

  bool isIn(const llvm::BitVector &Set, const llvm::Value *V, Role As) const;
  Node node(const llvm::Value *V, Role As = Result);
  Node memory(const llvm::Instruction &I, unsigned Operand, Node Otherwise);
  void addEdge(Node From, Node To);
  void addValue(const llvm::Value *From, Node To);
  void addFunction(llvm::Function &F);
  void addInstruction(const llvm::Instruction &I,
                      const ControlRegions &Control);
  void addAccess(const llvm::Instruction &I, const Effect &E);
  void addCall(const llvm::CallBase &Call);

  const Target &T;
  FilterOptions Options;
  Pointees Pointers;
  DeclaredPointers Named;
  PrivateArrays Private;
  std::map<const llvm::Function *, ControlRegions> Regions;

  llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, Node> Nodes;
  using Edges = std::vector<llvm::SmallVector<Node, 2>>;
  Edges Successors{3}, Predecessors{3};
  llvm::BitVector Taintable, MayBeStale, Relevant;
  bool UnwrittenEscapes;
};

} // namespace gputaint

#endif
