//===- Engine.h - What loads and runs device code ---------------*- C++ -*-===//
//
// The API, the memory and the streams do not care what form device code has.
// They reach it through an Engine, and each library links exactly one: the
// emulator's compiles IR (jit/Engine.cpp), and that of the tests executes sm_90
// machine code (test/machine).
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

struct KernelInfo {
  struct Parameter {
    uint32_t Offset, Size;
  };

  std::string Name;
  std::vector<Parameter> Parameters;
  uint32_t ParameterBytes = 0, StaticSharedBytes = 0, MaxThreads = 0,
           WarpSize = 0;
  /// These are for each thread, and are zero unless the code is machine code.
  uint32_t Registers = 0, LocalBytes = 0;
  /// The NVIDIA architecture that it was compiled for. CUB's host code chooses
  /// block sizes by this, which must match what the kernel assumes.
  uint32_t PtxVersion = 90;
};

/// Runs a grid of one kernel to its end, or to its first fault.
using Runner = std::function<std::optional<Fault>(Launch &)>;

/// One module, loaded on one device. The caller serialises its methods, but a
/// Runner may be running meanwhile.
class DeviceCode {
public:
  virtual ~DeviceCode() = default;

  /// Returns the one allocation that holds all the module's variables.
  virtual uint64_t variableStorage() const = 0;
  /// Returns nothing if the module does not tell, because it has no kernel.
  virtual std::optional<Architecture> architecture() const = 0;
  virtual std::optional<Variable> variable(llvm::StringRef Name) const = 0;
  virtual llvm::Expected<KernelInfo> describe(llvm::StringRef Name) const = 0;
  /// Makes \p Kernel ready for a launch of \p Threads threads.
  virtual llvm::Expected<Runner> prepare(const KernelInfo &Kernel,
                                         uint64_t Threads) = 0;
};

/// An engine is thread-safe, and serves all devices.
class Engine {
public:
  static std::unique_ptr<Engine> create(const Options &Settings, Heap &Memory);
  virtual ~Engine() = default;

  /// Loads the module that a program registers at \p Data.
  virtual llvm::Expected<std::unique_ptr<DeviceCode>>
  load(const void *Data) = 0;
  /// Copies a module of at most \p Limit bytes, in a form that load() takes.
  /// The copy is empty if the module is cut short, or is for another engine.
  virtual std::string copyBinary(const char *Data, uint64_t Limit) const = 0;
};

} // namespace gputaint::emu

#endif
