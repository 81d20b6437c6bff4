//===- Lockstep.h - Orders the accesses of a warp's lanes -------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_LOCKSTEP_H
#define GPUTAINT_EMULATOR_JIT_LOCKSTEP_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace gputaint::emu {

/// Adds the meetings that give ordinary accesses the order of a GPU's lockstep.
class Lockstep {
public:
  explicit Lockstep(llvm::ArrayRef<llvm::Function *> CalleesFirst);

  void orderStores(llvm::Function &F) const;
  /// Each loop that stores must end its iterations in a meeting by now.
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
