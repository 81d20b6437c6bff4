//===- ProcessorPool.h - Spreads a grid's blocks over the cores -*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H
#define GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H

#include "emulator/exec/Processor.h"

#include "llvm/Support/ThreadPool.h"

#include <mutex>

namespace gputaint::emu {

/// Processor N runs block N first; the other blocks start in order as
/// processors come free. A block may therefore wait for an earlier one.
///
/// Grids that run side by side each have a set of processors. A card has only
/// one shared and local memory, so a grid that starts gathers the residue of
/// all idle sets into its own.
class ProcessorPool {
public:
  explicit ProcessorPool(unsigned Count) : Count(Count) {}

  /// Runs the grid to its end or first fault. This is thread-safe.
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
  /// The set whose grid ended last is at the back.
  std::vector<std::unique_ptr<Set>> Idle;
};

} // namespace gputaint::emu

#endif
