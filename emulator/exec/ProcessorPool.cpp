//===- ProcessorPool.cpp - Spreads a grid's blocks over the cores ---------===//

#include "emulator/exec/ProcessorPool.h"

#include "llvm/ADT/STLExtras.h"

#include <cfenv>
#include <thread>

namespace gputaint::emu {

std::unique_ptr<ProcessorPool::Set> ProcessorPool::takeSet() {
  std::unique_lock Lock(Mutex);
  std::vector<std::unique_ptr<Set>> All = std::exchange(Idle, {});
  Lock.unlock();
  if (All.empty())
    return std::make_unique<Set>(Count);
  auto &Taken = All.front()->Processors;
  for (const std::unique_ptr<Set> &Other : llvm::drop_begin(All))
    for (auto [Number, P] : llvm::enumerate(Other->Processors))
      if (Number < Taken.size())
        Taken[Number]->mergeResidue(*P);
      else
        Taken.push_back(std::move(P));
  return std::move(All.front());
}

std::optional<Fault> ProcessorPool::run(Launch &Work) {
  std::unique_ptr<Set> Taken = takeSet();
  std::optional<Fault> Failure = runOn(*Taken, Work);
  std::scoped_lock Lock(Mutex);
  Idle.push_back(std::move(Taken));
  return Failure;
}

std::optional<Fault> ProcessorPool::runOn(Set &Taken, Launch &Work) const {
  auto &Processors = Taken.Processors;
  unsigned Used = Work.Cooperative ? Work.blocks()
                                   : std::min<uint64_t>(Count, Work.blocks());
  while (Processors.size() < Used)
    Processors.push_back(
        std::make_unique<Processor>(Processors.size() % Count, Count));

  std::atomic<uint64_t> NextBlock = Used;
  std::atomic<bool> Stop = false;
  std::optional<Fault> First;
  auto Drain = [&](unsigned Number) {
    // Kernels must not inherit the rounding and denormal modes that the host
    // program may have set.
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
      Taken.Helpers.async(Drain, Number);
  Drain(0);
  Extra.clear();
  Taken.Helpers.wait();
  for (unsigned Number = 0; Number < Used; ++Number)
    Work.BrokeLockstep |= Processors[Number]->brokeLockstep();
  return First;
}

} // namespace gputaint::emu
