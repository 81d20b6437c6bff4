//===- Device.h - The emulated GPUs -----------------------------*- C++ -*-===//
//
// The emulator is a library that stands in for libcudart or libamdhip64, and
// runs a program's kernels on the CPU. It knows nothing of taint: the taint
// runtime sits on top of it, just as it would on the vendor's library. It tries
// to be as strict as a card, so that what passes here is likely to pass there.
//
//   cuda/, hip/, blas/   the calls that only one vendor has
//   api/                 the calls that both have, compiled once for each
//          |
//   device/              Device: memory (Heap), streams (StreamSet), the
//          |             program's modules (Registry), and an Engine
//          |
//   jit/                 the Engine that compiles a kernel's IR for the CPU,
//    |  ptx/, amdgpu/    ... replacing what only that vendor's GPUs can do,
//    |  ir/              ... with IR that calls the builtins of exec/
//          |
//   exec/                runs blocks on the cores, and threads on fibers
//
// A launch enters through api/Kernels.cpp. The Registry loads the kernel's
// module, and the Engine turns the kernel into a Runner. Device::launch() puts
// that into a stream, which calls it when something waits for it. The Runner
// gives the grid to a ProcessorPool. docs/emulator.md says what is emulated.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_DEVICE_H
#define GPUTAINT_EMULATOR_DEVICE_DEVICE_H

#include "emulator/device/Heap.h"
#include "emulator/device/Options.h"
#include "emulator/device/Registry.h"
#include "emulator/device/StreamSet.h"

namespace gputaint::emu {

/// Prints an error message of the emulator's to standard error.
void printError(const llvm::Twine &Message);

/// The state of all the emulated GPUs together. It is thread-safe. The one
/// instance is never destroyed, because static destructors may still use the
/// API.
class Device {
public:
  static Device &get();

  Context &primaryContext(int Ordinal) { return Primaries[Ordinal]; }
  Context &createContext(int Ordinal);
  /// Returns the context that \p Handle names, even if it has been destroyed,
  /// or null if \p Handle never was a context.
  Context *findContext(const void *Handle);
  /// Waits for the work of \p C, destroys what it owns, and makes it inactive.
  /// With \p KeepsPooled, memory from the stream-ordered allocator survives.
  void reset(Context &C, bool KeepsPooled);

  /// Puts \p Run into the stream \p In. It is skipped if a fault has killed the
  /// stream's context by the time that its turn comes.
  StreamSet::Ticket submit(const StreamSet::Stream &In,
                           std::function<void()> Run);
  /// Puts a launch of the kernel \p Name into the stream \p In. Returns the
  /// grid's identifier, which is a new one unless \p Grid already has one.
  uint32_t launch(const StreamSet::Stream &In, std::string Name, Runner Run,
                  Launch Grid);

  /// Turns the current GPU's access to \p Peer on or off. Returns false if it
  /// was already in that state.
  bool setPeerAccess(int Peer, bool Enabled);

  const Options Settings;
  Heap Memory{Settings.MemoryBytes};
  const std::unique_ptr<Engine> CodeEngine = Engine::create(Settings, Memory);
  Registry Modules{*CodeEngine, Memory};
  StreamSet Streams;

private:
  explicit Device(const Options &Settings) : Settings(Settings) {
    while (Primaries.size() < Settings.Devices)
      Primaries.emplace_back(int(Primaries.size()), true);
  }

  std::optional<Fault> checkArguments(const Launch &Grid,
                                      const Context &In) const;

  std::deque<Context> Primaries;
  std::atomic<uint32_t> Launches = 0;
  /// Guards the members below it.
  std::mutex Mutex;
  std::deque<Context> Created;
  std::set<std::pair<int, int>> Peers;
};

} // namespace gputaint::emu

#endif
