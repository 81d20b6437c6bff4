//===- Engine.h - What loads and runs device code ---------------*- C++ -*-===//
//
// The emulated API, memory and streams do not depend on the form of device
// code. They reach that code through the interfaces here, and each library
// links exactly one Engine. The emulator's compiles IR (jit/Engine.cpp). The
// one in test/machine executes sm_90 machine code.
//
//   Engine --load()--> DeviceCode --prepare()--> Runner --> runs a Launch
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_ENGINE_H
#define GPUTAINT_EMULATOR_DEVICE_ENGINE_H

#include "emulator/exec/Launch.h"

#include "llvm/Support/Error.h"

#include <functional>
#include <memory>

namespace gputaint::emu {

class Heap;
struct Options;

struct Variable {
  uint64_t Address, Size;
};

struct Architecture {
  std::string Name;
  unsigned WarpSize;
};

/// What the API must know about a kernel to check a launch and pack its
/// arguments.
struct KernelInfo {
  struct Parameter {
    uint32_t Offset, Size;
  };

  std::string Name;
  std::vector<Parameter> Parameters;
  uint32_t ParameterBytes = 0, StaticSharedBytes = 0, MaxThreads = 0,
           WarpSize = 0;
  /// The registers and the stack that each thread uses. Only machine code has
  /// these figures, so they are zero for IR.
  uint32_t Registers = 0, LocalBytes = 0;
  /// The NVIDIA architecture that the kernel was compiled for, such as 90.
  /// CUB's host code chooses block sizes by this number, and they must match
  /// what the kernel assumes.
  uint32_t PtxVersion = 90;
};

/// Runs a grid of one kernel to its end, or to its first fault.
using Runner = std::function<std::optional<Fault>(Launch &)>;

/// One module, loaded into one context. The caller does not call two of its
/// methods at once, but a Runner that it has returned may be running meanwhile.
class DeviceCode {
public:
  virtual ~DeviceCode() = default;

  /// Returns the address of the one allocation that holds all the module's
  /// variables, or 0 if it has none.
  virtual uint64_t variableStorage() const = 0;
  /// Returns the chip that the module was built for, or std::nullopt if it has
  /// no kernel to tell by.
  virtual std::optional<Architecture> architecture() const = 0;
  virtual std::optional<Variable> variable(llvm::StringRef Name) const = 0;
  virtual llvm::Expected<KernelInfo> describe(llvm::StringRef Name) const = 0;
  /// Returns a Runner for \p Kernel. \p Threads is the size of the coming
  /// launch, by which an engine can decide how much work to put into the code.
  virtual llvm::Expected<Runner> prepare(const KernelInfo &Kernel,
                                         uint64_t Threads) = 0;
};

/// Loads modules of one form. An engine is thread-safe, and serves all devices.
class Engine {
public:
  static std::unique_ptr<Engine> create(const Options &Settings, Heap &Memory);
  virtual ~Engine() = default;

  /// Loads the device code at \p Data, which the program has registered.
  virtual llvm::Expected<std::unique_ptr<DeviceCode>>
  load(const void *Data) = 0;
  /// Returns a copy of the device code at \p Data, in a form that load() takes.
  /// At most \p Limit bytes are read. The copy is empty if the code is cut
  /// short, or is meant for another engine.
  virtual std::string copyBinary(const char *Data, uint64_t Limit) const = 0;
};

} // namespace gputaint::emu

#endif
