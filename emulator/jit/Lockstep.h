//===- Lockstep.h - Orders the accesses of a warp's lanes -------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_LOCKSTEP_H
#define GPUTAINT_EMULATOR_JIT_LOCKSTEP_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace gputaint::emu {

/// Adds the meetings that make ordinary accesses happen in the order that they
/// have on a GPU, where a warp runs in lockstep. Lockstep.cpp explains which.
class Lockstep {
public:
  explicit Lockstep(llvm::ArrayRef<llvm::Function *> CalleesFirst);

  /// Adds a meeting before each store, and each call that may store.
  void orderStores(llvm::Function &F) const;
  /// Adds a meeting before each load that may follow another lane's store.
  /// Every loop that stores must already end its iterations in a meeting.
  void orderLoads(llvm::Function &F) const;

private:
  /// What an instruction or function may do to memory that lanes share. A
  /// function in which lanes meet counts as one that stores.
  enum class Effect : uint8_t { None, Loads, Stores };

  Effect effectOf(const llvm::Instruction &I) const;

  llvm::DenseMap<const llvm::Function *, Effect> Effects;
};

} // namespace gputaint::emu

#endif
