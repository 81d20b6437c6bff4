//===- Device.cpp - The emulated GPUs -------------------------------------===//

#include "emulator/device/Device.h"

#include "llvm/Demangle/Demangle.h"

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

Queue::Ticket Device::launch(Queue::StreamId Stream, std::string Name,
                             Runner Run, Launch Grid) {
  Grid.Seed = Settings.Seed;
  Grid.Number = ++Launches;
  Grid.StackLimit = stackLimit();
  Grid.Packet.Dimensions = 3;
  Grid.Packet.SharedBytes = Grid.StaticSharedBytes + Grid.DynamicSharedBytes;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Grid.Packet.BlockSize[Axis] = Grid.Block[Axis];
    Grid.Packet.GridThreads[Axis] = Grid.Grid[Axis] * Grid.Block[Axis];
  }
  return submit(Stream, [this, Name = std::move(Name), Run = std::move(Run),
                         Grid = std::move(Grid)]() mutable {
    std::optional<Fault> Failure = Run(Grid);
    if (!Failure)
      return;
    complain("kernel '" + demangle(Name) + "': " + Failure->Message);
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
  stackLimit() = DefaultStackLimit;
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
