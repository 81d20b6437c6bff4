//===- Device.cpp - The emulated GPUs -------------------------------------===//

#include "emulator/device/Device.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cstdio>
#include <cstdlib>

using namespace llvm;

namespace gputaint::emu {

void printError(const Twine &Message) {
  std::fprintf(stderr, "gputaint emulator: error: %s\n", Message.str().c_str());
}

Device &Device::get() {
  static Device *const Instance = [] {
    Expected<Options> Settings =
        Options::parse(std::getenv("GPUTAINT_EMULATOR"));
    if (!Settings) {
      printError("GPUTAINT_EMULATOR: " + toString(Settings.takeError()));
      std::_Exit(2);
    }
    return new Device(*Settings);
  }();
  return *Instance;
}

Context &Device::createContext(int Ordinal) {
  std::scoped_lock Lock(Mutex);
  return Created.emplace_back(Ordinal, false);
}

Context *Device::findContext(const void *Handle) {
  std::scoped_lock Lock(Mutex);
  for (Context &C : concat<Context>(Primaries, Created))
    if (&C == Handle)
      return &C;
  return nullptr;
}

void Device::reset(Context &C, bool KeepsPooled) {
  Streams.waitForAll(C);
  Streams.destroyStreams(C);
  Modules.unloadAll(C);
  Memory.releaseAll(C, KeepsPooled);
  C.IsActive = C.HeldByRuntime = false;
  ++C.Generation;
  C.StackLimit = Context::DefaultStackLimit;
  C.Faulted = std::nullopt;
  std::scoped_lock Lock(Mutex);
  std::erase_if(Peers, [&](auto Access) {
    return C.IsPrimary &&
           (Access.first == C.Ordinal || Access.second == C.Ordinal);
  });
}

StreamSet::Ticket Device::submit(const StreamSet::Stream &In,
                                 std::function<void()> Run) {
  return Streams.submit(In, [Owner = In.Owner, Run = std::move(Run)] {
    if (!Owner->Faulted.load())
      Run();
  });
}

/// Returns a fault if an argument of \p Grid points into the memory of another
/// context on the same GPU. On a card such an access would fault. Here all
/// contexts share one address space, so the arguments are checked instead.
std::optional<Fault> Device::checkArguments(const Launch &Grid,
                                            const Context &In) const {
  for (size_t At = 0; At + 8 <= Grid.Arguments.size(); At += 8) {
    uint64_t Word = support::endian::read64le(&Grid.Arguments[At]);
    std::optional<Heap::Block> B =
        Word & DeviceTag ? Memory.find(Word) : std::nullopt;
    if (B && B->Owner != &In && B->Owner->Ordinal == In.Ordinal &&
        (B->Type == Heap::Kind::Device || B->Type == Heap::Kind::Variables))
      return Fault{Fault::BadAddress,
                   "an argument points into the memory of another context"};
  }
  return std::nullopt;
}

uint32_t Device::launch(const StreamSet::Stream &In, std::string Name,
                        Runner Run, Launch Grid) {
  Grid.Seed = Settings.Seed;
  Grid.Number = ++Launches;
  uint32_t GridId = Grid.GridId = Grid.GridId ? Grid.GridId : Grid.Number;
  Grid.StackLimit = In.Owner->StackLimit;
  Grid.Packet.Dimensions = 3;
  Grid.Packet.SharedBytes = Grid.StaticSharedBytes + Grid.DynamicSharedBytes;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Grid.Packet.BlockSize[Axis] = Grid.Block[Axis];
    Grid.Packet.GridThreads[Axis] = Grid.Grid[Axis] * Grid.Block[Axis];
  }
  if (std::optional<Fault> Foreign = checkArguments(Grid, *In.Owner))
    Run = [Foreign](Launch &) { return Foreign; };
  submit(In, [Owner = In.Owner, Name = std::move(Name), Run = std::move(Run),
              Grid = std::move(Grid)]() mutable {
    // Memory that the kernel allocates must belong to the kernel's context,
    // whichever host thread runs it.
    SaveAndRestore Running(CurrentContext, Owner);
    std::optional<Fault> Failure = Run(Grid);
    if (Grid.BrokeLockstep)
      std::fprintf(
          stderr,
          "gputaint emulator: warning: kernel '%s': lanes stopped "
          "waiting for the rest of their warp, which seems to spin; "
          "the result may depend on the schedule, and a GPU may hang\n",
          demangle(Name).c_str());
    if (!Failure)
      return;
    printError("kernel '" + demangle(Name) + "': " + Failure->Message);
    Owner->Faulted = Failure->Kind;
  });
  return GridId;
}

bool Device::setPeerAccess(int Peer, bool Enabled) {
  std::scoped_lock Lock(Mutex);
  return Enabled ? Peers.emplace(currentDevice(), Peer).second
                 : Peers.erase({currentDevice(), Peer}) != 0;
}

} // namespace gputaint::emu
