//===- Device.h - The emulated GPUs -----------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_DEVICE_H
#define GPUTAINT_EMULATOR_DEVICE_DEVICE_H

#include "emulator/device/Heap.h"
#include "emulator/device/Options.h"
#include "emulator/device/Queue.h"
#include "emulator/device/Registry.h"

namespace gputaint::emu {

/// Prints a message of the emulator to standard error.
void complain(const llvm::Twine &Message);

/// Thread-safe, and never destroyed: static destructors may still call in. Each
/// GPU has its own copy of the program, and they share the rest.
class Device {
public:
  static Device &get();

  /// Queues \p Run, which is skipped if a kernel has faulted by then.
  Queue::Ticket submit(Queue::StreamId Stream, std::function<void()> Run);
  Queue::Ticket launch(Queue::StreamId Stream, std::string Name, Runner Run,
                       Launch Grid);

  /// A kernel's fault kills the context until reset().
  std::optional<Fault::KindTy> fault();
  /// Of the current GPU.
  void reset();
  Registry &program() { return Programs[CurrentDevice]; }
  /// The current GPU's limit on each thread's stack, in bytes.
  std::atomic<uint32_t> &stackLimit() { return StackLimits[CurrentDevice]; }
  /// Returns false if the current GPU's access to \p Peer was so already.
  bool setPeerAccess(int Peer, bool Enabled);

  const Options Settings;
  Heap Memory{Settings.MemoryBytes};
  const std::unique_ptr<Engine> Kernels = Engine::create(Settings, Memory);
  std::deque<Registry> Programs;
  Queue Work;

private:
  explicit Device(const Options &Settings) : Settings(Settings) {
    while (Programs.size() < Settings.Devices) {
      Programs.emplace_back(*Kernels, Memory);
      StackLimits.emplace_back(DefaultStackLimit);
    }
  }

  static constexpr uint32_t DefaultStackLimit = 1024;
  std::deque<std::atomic<uint32_t>> StackLimits;
  std::atomic<uint32_t> Launches = 0;
  std::mutex Mutex;
  std::optional<Fault::KindTy> Faulted;
  std::set<std::pair<int, int>> Peers;
};

} // namespace gputaint::emu

#endif
