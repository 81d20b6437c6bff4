//===- Device.h - The one emulated GPU --------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_DEVICE_H
#define GPUTAINT_EMULATOR_DEVICE_DEVICE_H

#include "emulator/device/Heap.h"
#include "emulator/device/Queue.h"
#include "emulator/device/Registry.h"
#include "emulator/exec/ProcessorPool.h"

namespace gputaint::emu {

/// Prints a message of the emulator to standard error.
void complain(const llvm::Twine &Message);

/// Thread-safe, and never destroyed: static destructors may still call in.
class Device {
public:
  static Device &get();

  /// Queues \p Run, which is skipped if a kernel has faulted by then.
  Queue::Ticket submit(Queue::StreamId Stream, std::function<void()> Run);
  Queue::Ticket launch(Queue::StreamId Stream,
                       std::shared_ptr<Registry::Kernel> K, Launch Grid);

  /// A kernel's fault kills the context until reset().
  std::optional<Fault::KindTy> fault();
  void reset();

  const Options Settings;
  Heap Memory{Settings.MemoryBytes};
  Registry Program{Settings, Memory};
  Queue Work;

private:
  explicit Device(const Options &Settings) : Settings(Settings) {}

  ProcessorPool Processors{Settings.Processors};
  std::atomic<uint32_t> Launches = 0;
  std::mutex Mutex;
  std::optional<Fault::KindTy> Faulted;
};

} // namespace gputaint::emu

#endif
