//===- ProcessorPool.cpp - Spreads a grid's blocks over the cores ---------===//

#include "emulator/exec/ProcessorPool.h"

#include <cfenv>
#include <thread>

namespace gputaint::emu {

ProcessorPool::ProcessorPool(unsigned Count)
    : Count(Count), Helpers(llvm::hardware_concurrency(Count)) {}

std::optional<Fault> ProcessorPool::run(const Launch &Work) {
  std::scoped_lock Lock(Busy);
  unsigned Used = Work.Cooperative ? Work.blocks()
                                   : std::min<uint64_t>(Count, Work.blocks());
  while (Processors.size() < Used)
    Processors.push_back(
        std::make_unique<Processor>(Processors.size() % Count, Count));

  std::atomic<uint64_t> NextBlock = Used;
  std::atomic<bool> Stop = false;
  std::optional<Fault> First;
  auto Drain = [&](unsigned Number) {
    // The host program's rounding and denormal modes are not the device's.
    std::fenv_t HostModes;
    std::fegetenv(&HostModes);
    std::fesetenv(FE_DFL_ENV);
    Processor &P = *Processors[Number];
    P.begin(Work, Stop);
    for (uint64_t B = Number; B < Work.blocks() && !Stop; B = NextBlock++)
      if (std::optional<Fault> F = P.runBlock(B); F && !Stop.exchange(true))
        First = std::move(F);
    std::fesetenv(&HostModes);
  };
  std::vector<std::jthread> Extra;
  for (unsigned Number = 1; Number < Used; ++Number)
    if (Work.Cooperative)
      Extra.emplace_back(Drain, Number);
    else
      Helpers.async(Drain, Number);
  Drain(0);
  Extra.clear();
  Helpers.wait();
  return First;
}

} // namespace gputaint::emu
