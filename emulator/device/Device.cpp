//===- Device.cpp - The emulated GPUs -------------------------------------===//

#include "emulator/device/Device.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdio>
#include <cstdlib>

using namespace llvm;

namespace gputaint::emu {

void complain(const Twine &Message) {
  std::fprintf(stderr, "gputaint emulator: error: %s\n", Message.str().c_str());
}

Device &Device::get() {
  static Device *const Instance = [] {
    Expected<Options> Settings =
        Options::parse(std::getenv("GPUTAINT_EMULATOR"));
    if (!Settings) {
      complain("GPUTAINT_EMULATOR: " + toString(Settings.takeError()));
      std::_Exit(2);
    }
    return new Device(*Settings);
  }();
  return *Instance;
}

Queue::Ticket Device::submit(Queue::StreamId Stream,
                             std::function<void()> Run) {
  return Work.submit(Stream, [this, Run = std::move(Run)] {
    if (!fault())
      Run();
  });
}

Queue::Ticket Device::launch(Queue::StreamId Stream,
                             std::shared_ptr<Registry::Kernel> K, Launch Grid) {
  Grid.Seed = Settings.Seed;
  Grid.Number = ++Launches;
  Grid.Packet.Dimensions = 3;
  Grid.Packet.SharedBytes = Grid.StaticSharedBytes + Grid.DynamicSharedBytes;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Grid.Packet.BlockSize[Axis] = Grid.Block[Axis];
    Grid.Packet.GridThreads[Axis] = Grid.Grid[Axis] * Grid.Block[Axis];
  }
  return submit(
      Stream, [this, K = std::move(K), Grid = std::move(Grid)]() mutable {
        Counts Executed;
        Grid.Executed = Settings.Counts ? &Executed : nullptr;
        auto Start = Queue::Clock::now();
        std::optional<Fault> Failure = Processors.run(Grid);
        K->NanosecondsRun +=
            std::chrono::nanoseconds(Queue::Clock::now() - Start).count();
        if (Settings.Counts)
          std::puts(formatv("counts {0} threads={1} instructions={2} "
                            "sectors={3} distinct={4} atomics={5}",
                            K->Name, Grid.blocks() * Grid.threads(),
                            Executed.Instructions, Executed.Sectors,
                            Executed.Touched.size(), Executed.Atomics)
                        .str()
                        .c_str());
        if (!Failure)
          return;
        complain("kernel '" + demangle(K->Name) + "': " + Failure->Message);
        std::scoped_lock Lock(Mutex);
        Faulted = Failure->Kind;
      });
}

std::optional<Fault::KindTy> Device::fault() {
  std::scoped_lock Lock(Mutex);
  return Faulted;
}

void Device::reset() {
  Work.waitForAll();
  program().unloadAll();
  Memory.releaseAll();
  std::scoped_lock Lock(Mutex);
  Faulted.reset();
  std::erase_if(Peers, [](auto Access) {
    return Access.first == CurrentDevice || Access.second == CurrentDevice;
  });
}

bool Device::setPeerAccess(int Peer, bool Enabled) {
  std::scoped_lock Lock(Mutex);
  return Enabled ? Peers.emplace(CurrentDevice, Peer).second
                 : Peers.erase({CurrentDevice, Peer}) != 0;
}

} // namespace gputaint::emu
