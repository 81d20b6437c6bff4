//===- Filter.h - Decides what gets a shadow --------------------*- C++ -*-===//
//
// Tracking a value costs registers and instructions, and most values either
// cannot hold a secret or cannot pass one on. The filter finds the rest.
//
// One dependence graph spans the module. It has data, address and control
// edges, which go through calls and through the arrays that do not escape. A
// forward search from the sources finds what can be tainted, and a backward
// search from the sinks finds what can matter. Only the values that both
// searches reach are tracked:
//
//   Source --> x = load in[i] --> y = x * 2 --> store out[i] --> Sink
//                     |                              ^
//                     +--> z = x + 1                 +-- i = threadIdx.x
//
//   x and y are kept.    z reaches no sink.           No source reaches i.
//
// Which bytes of global memory are secret is known only at run time. So every
// load from it is a source, and every store to it is a sink.
//
// An array that may be read before it is written is a source too, since the
// option `stale` makes its old contents a secret at run time.
// docs/design/filter.md has a worked example.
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
  /// Whether each of the two searches is used to drop values.
  bool Forward = true, Backward = true;
  /// Whether a secret address taints what is loaded through it, whether it
  /// taints what is stored through it, and whether a secret condition taints
  /// what it controls.
  bool LoadAddress = true, StoreAddress = true, Control = true;
  /// Whether a clean zero or infinity hides a finite floating-point secret.
  bool FiniteZeros = false;
  /// Whether secret-dependent branches, addresses and divisions are findings.
  bool ChecksBranches = false, ChecksAddresses = false, ChecksDivisions = false;

  /// Whether the checks report only causes, and pass over taint that comes from
  /// nothing but an earlier branch. That branch is then a finding itself; see
  /// shadow/Checks.cpp.
  bool tellsCauses() const { return ChecksBranches && Control; }
  /// Whether every byte whose value depends on a secret is tainted under these
  /// options. Only then may erasure skip memory whose shadow is clean.
  bool missesNothing() const { return StoreAddress && Control && !FiniteZeros; }
};

class Filter {
public:
  /// One llvm::Value can have several nodes in the graph. A Role says which of
  /// them is meant.
  enum Role : uint8_t {
    /// An instruction's result, or an argument.
    Result,
    /// What an alloca or a shared variable holds.
    Contents,
    /// What a function returns.
    Returned,
    /// The control taint of a block, or that which a function is called under.
    Control,
    /// The control taint of a region, whose value is its ControlRegions::Join.
    Region,
  };

  Filter(llvm::Module &M, const Target &T, FilterOptions Options);

  /// Whether \p V, in the role \p As, gets a shadow.
  bool keeps(const llvm::Value *V, Role As = Result) const;

  /// These two say whether the forward search has reached a node, even if the
  /// options do not use it to drop values. The first searches from the
  /// program's secrets, and the second from arrays that are read before they
  /// are written.
  bool canBeTainted(const llvm::Value *V, Role As) const {
    return isIn(Taintable, V, As);
  }
  bool canBeStale(const llvm::Value *V, Role As) const {
    return isIn(MayBeStale, V, As);
  }

  /// Whether \p Array, which is shared or local, may show what an earlier
  /// kernel left in it.
  bool mayBeReadUnwritten(const llvm::Value &Array) const;
  /// Whether a pointer that cannot be traced may lead to an array for which
  /// mayBeReadUnwritten() holds.
  bool letsUnwrittenEscape() const { return UnwrittenEscapes; }

  /// Lists, for each function of \p M, the values that get a shadow.
  void print(llvm::raw_ostream &OS, const llvm::Module &M) const;

  const FilterOptions &options() const { return Options; }
  const DeclaredPointers &declared() const { return Declarations; }
  /// The result is empty unless FilterOptions::tellsCauses(), since only the
  /// checks need it.
  const PrivateArrays &privateArrays() const { return LocalArrays; }
  Pointees &pointees() { return Pointers; }
  const ControlRegions &regions(const llvm::Function &F) const {
    return Regions.at(&F);
  }

private:
  using Node = unsigned;
  /// These nodes stand for no value. The three searches start from them.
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
  DeclaredPointers Declarations;
  PrivateArrays LocalArrays;
  std::map<const llvm::Function *, ControlRegions> Regions;

  llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, Node> Nodes;
  using Edges = std::vector<llvm::SmallVector<Node, 2>>;
  Edges Successors{3}, Predecessors{3};
  llvm::BitVector Taintable, MayBeStale, Relevant;
  bool UnwrittenEscapes;
};

} // namespace gputaint

#endif
