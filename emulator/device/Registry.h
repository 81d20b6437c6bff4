//===- Registry.h - The program's modules, kernels and variables -*- C++ -*-==//

#ifndef GPUTAINT_EMULATOR_DEVICE_REGISTRY_H
#define GPUTAINT_EMULATOR_DEVICE_REGISTRY_H

#include "emulator/device/Engine.h"
#include "emulator/device/Heap.h"

#include <atomic>
#include <list>

namespace gputaint::emu {

/// Thread-safe. A module is loaded, and a kernel compiled, at its first use.
/// Kernels and variables are known by the address of their host counterpart.
class Registry {
public:
  struct Module {
    const void *Data;
    std::unique_ptr<DeviceCode> Loaded;
  };
  struct Kernel {
    Module *Owner = nullptr;
    std::string Name;
    std::optional<KernelInfo> Info;
    /// Set by the program, to allow more than the default.
    std::atomic<uint32_t> DynamicSharedLimit = 0;
  };

  Registry(Engine &Loader, Heap &Memory) : Loader(Loader), Memory(Memory) {}

  Module *addModule(const void *Data);
  void addKernel(Module *Owner, const void *Key, llvm::StringRef Name);
  void addVariable(Module *Owner, const void *Key, llvm::StringRef Name);
  void removeModule(Module *Owner);
  /// After a device reset, variables start again from their initialisers.
  void unloadAll();

  /// That of the first module with a kernel that can be loaded.
  std::optional<Architecture> architecture();
  /// Null for an unknown key.
  std::shared_ptr<Kernel> kernel(const void *Key);
  llvm::Expected<const KernelInfo &> describe(Kernel &K);
  /// Code for a kernel that is about to run \p Threads threads.
  llvm::Expected<Runner> code(Kernel &K, uint64_t Threads);
  llvm::Expected<std::optional<Variable>> variable(const void *Key);

private:
  llvm::Error load(Module &M);

  Engine &Loader;
  Heap &Memory;
  std::mutex Mutex;
  std::list<Module> Modules;
  std::map<const void *, std::shared_ptr<Kernel>> Kernels;
  std::map<const void *, std::pair<Module *, std::string>> Variables;
};

} // namespace gputaint::emu

#endif
