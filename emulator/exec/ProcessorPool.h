//===- ProcessorPool.h - Spreads a grid's blocks over the cores -*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H
#define GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H

#include "emulator/exec/Processor.h"

#include "llvm/Support/ThreadPool.h"

#include <mutex>

namespace gputaint::emu {

/// Runs the blocks of a grid on several Processors, each on a host thread.
/// Processor N runs block N first, and the other blocks start in order as
/// processors come free. A block may therefore wait for an earlier one.
///
/// Grids that run side by side each need a set of processors. A card has only
/// one shared and one local memory, in which any kernel may find what any
/// earlier one left. So a grid that starts merges the residue of all idle sets
/// into the set that it uses.
class ProcessorPool {
public:
  explicit ProcessorPool(unsigned Count) : Count(Count) {}

  /// Runs the grid to its end, or to its first fault. Several host threads may
  /// call this at once.
  std::optional<Fault> run(Launch &Work);

private:
  struct Set {
    explicit Set(unsigned Count) : Helpers(llvm::hardware_concurrency(Count)) {}

    std::vector<std::unique_ptr<Processor>> Processors;
    llvm::DefaultThreadPool Helpers;
  };

  std::unique_ptr<Set> takeSet();
  std::optional<Fault> runOn(Set &Taken, Launch &Work) const;

  const unsigned Count;
  std::mutex Mutex;
  /// The sets that no grid is using. The one whose grid ended last is at the
  /// back.
  std::vector<std::unique_ptr<Set>> Idle;
};

} // namespace gputaint::emu

#endif
