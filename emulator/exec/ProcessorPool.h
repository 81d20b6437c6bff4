//===- ProcessorPool.h - Spreads a grid's blocks over the cores -*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H
#define GPUTAINT_EMULATOR_EXEC_PROCESSORPOOL_H

#include "emulator/exec/Processor.h"

#include "llvm/Support/ThreadPool.h"

#include <mutex>

namespace gputaint::emu {

/// Processor N runs block N first; the other blocks start in order as
/// processors come free. A block may therefore wait for an earlier one.
class ProcessorPool {
public:
  explicit ProcessorPool(unsigned Count);

  /// Runs the grid to its end or first fault. One grid runs at a time.
  std::optional<Fault> run(const Launch &Work);

private:
  std::mutex Busy;
  unsigned Count;
  std::vector<std::unique_ptr<Processor>> Processors;
  llvm::DefaultThreadPool Helpers;
};

} // namespace gputaint::emu

#endif
