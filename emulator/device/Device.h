//===- Device.h - The emulated GPUs -----------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_DEVICE_H
#define GPUTAINT_EMULATOR_DEVICE_DEVICE_H

#include "emulator/device/Heap.h"
#include "emulator/device/Options.h"
#include "emulator/device/Registry.h"
#include "emulator/device/StreamSet.h"

namespace gputaint::emu {

/// Prints a message of the emulator to standard error.
void printError(const llvm::Twine &Message);

/// All the GPUs. This is thread-safe, and is never destroyed, because static
/// destructors may still call in.
class Device {
public:
  static Device &get();

  Context &primaryContext(int Ordinal) { return Primaries[Ordinal]; }
  Context &createContext(int Ordinal);
  /// Returns null unless \p Handle is, or has been, a context.
  Context *findContext(const void *Handle);
  /// Waits for the work of \p C, destroys what it owns, and makes it inactive.
  void reset(Context &C, bool KeepsPooled);

  /// Queues \p Run, which is skipped if the stream's context is dead by then.
  StreamSet::Ticket submit(const StreamSet::Stream &In,
                           std::function<void()> Run);
  /// Returns the grid's identifier, which is a new one unless \p Grid has one.
  uint32_t launch(const StreamSet::Stream &In, std::string Name, Runner Run,
                  Launch Grid);

  /// Returns false if the current GPU's access to \p Peer was so already.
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
  /// This guards the members below it.
  std::mutex Mutex;
  std::deque<Context> Created;
  std::set<std::pair<int, int>> Peers;
};

} // namespace gputaint::emu

#endif
