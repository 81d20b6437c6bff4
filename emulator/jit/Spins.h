//===- Spins.h - Which reads a thread may be waiting on ---------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_SPINS_H
#define GPUTAINT_EMULATOR_JIT_SPINS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace gputaint::emu {

using Spins = llvm::DenseSet<const llvm::Instruction *>;

/// Returns the volatile and atomic reads whose value may decide when a loop
/// around them ends. A thread that repeats such a read may be spinning, whereas
/// repeating any other read is ordinary work. The search follows the flow of
/// data, but not that of control.
Spins findSpins(llvm::Module &M);

} // namespace gputaint::emu

#endif
