//===- Bounds.h - Expressions for the values of integers --------*- C++ -*-===//
//
// To say which bytes a launch may touch, the host needs bounds on the kernel's
// indices, and those depend on the launch's arguments and dimensions. So this
// class describes the kernel's integers as expressions, made of abi::Terms,
// which the host evaluates for each launch.
//
// The branches that lead to a basic block count too, so `if (i < n) out[i] = 0`
// is known to store nothing past element n.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_BOUNDS_H
#define GPUTAINT_PASSES_MAP_BOUNDS_H

#include "common/abi/Summaries.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

#include <deque>
#include <map>

namespace gputaint {

/// Some bytes of one of a kernel's arguments.
struct ArgumentField {
  unsigned Index, Offset;
};

/// Returns the place of \p V among its kernel's arguments, or std::nullopt if
/// it is neither an argument nor a part of one.
std::optional<ArgumentField> argumentFieldOf(const llvm::Value &V);

/// Builds the terms of one kernel. The work is limited in proportion to the
/// kernel's length, and the number of terms is limited too. Past either limit,
/// a value is described as one that may be anything.
class Bounds {
public:
  /// An index into terms(), or abi::Unbounded.
  using TermId = uint16_t;

  explicit Bounds(llvm::Function &Kernel);

  /// Returns a term for the values that the integer \p V can have while
  /// \p Block runs, sign-extended to 64 bits.
  TermId valuesAt(const llvm::Value &V, const llvm::BasicBlock &Block);
  /// Returns a term for `Sum + Index * Scale` in 64 bits.
  TermId addScaled(TermId Sum, TermId Index, int64_t Scale, bool CannotWrap);
  /// Returns a term for all the numbers from 0 to \p Most.
  TermId upTo(TermId Most) { return make(abi::Term::UpTo, 64, Most); }
  TermId constant(int64_t Value, unsigned Bits = 64);

  llvm::ArrayRef<abi::Term> terms() const { return Terms; }

private:
  /// A comparison that is known to hold. Earlier leads to the list of those
  /// that were known before it.
  struct Fact {
    llvm::CmpInst::Predicate Holds;
    const llvm::Value *Left, *Right;
    const Fact *Earlier;
  };

  const Fact *factsOnEdge(const llvm::BasicBlock &From,
                          const llvm::BasicBlock &To);
  const Fact *addFacts(const llvm::Value &Condition, bool IsTrue,
                       const Fact *KnownFacts, unsigned Depth = 0);

  TermId make(abi::Term::OpTy Op, unsigned Bits, TermId A = 0, TermId B = 0,
              int64_t Value = 0, TermId C = 0);
  TermId any(unsigned Bits) { return make(abi::Term::Any, Bits); }
  TermId widened(TermId Id) { return make(abi::Term::Resize, 64, Id); }

  TermId termOf(const llvm::Value &V, const Fact *KnownFacts);
  TermId definitionOf(const llvm::Value &V, const Fact *KnownFacts);
  TermId constrain(TermId Id, const llvm::Value &V, const Fact &By);
  std::optional<TermId> launchValueOf(const llvm::Value &V);
  TermId termOfPhi(const llvm::PHINode &Phi);
  std::optional<TermId> stepOf(const llvm::Value &Next,
                               const llvm::PHINode &Phi, const Fact *KnownFacts,
                               bool &CannotWrap, unsigned Depth = 0);
  std::optional<TermId> repeatsOf(const llvm::BasicBlock &Header,
                                  const llvm::BasicBlock &Latch);

  llvm::DominatorTree Dominators;
  std::deque<Fact> Facts;
  /// The facts that are known at the start of each block, and at its end.
  llvm::DenseMap<const llvm::BasicBlock *, const Fact *> FactsAt, FactsAfter;

  std::vector<abi::Term> Terms;
  std::map<std::pair<uint64_t, int64_t>, TermId> TermIds;
  llvm::DenseMap<std::pair<const llvm::Value *, const Fact *>, TermId> Cache;
  llvm::DenseMap<const llvm::PHINode *, TermId> PhiTerms;
  /// The phis whose terms are being built. If one is reached again through its
  /// own operands, it is taken to be anything.
  llvm::SmallPtrSet<const llvm::PHINode *, 8> OpenPhis;
  uint64_t StepsLeft;
  unsigned Nesting = 0;
};

} // namespace gputaint

#endif
