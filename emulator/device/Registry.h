//===- Registry.h - The program's modules and their contents ----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_REGISTRY_H
#define GPUTAINT_EMULATOR_DEVICE_REGISTRY_H

#include "emulator/device/Engine.h"
#include "emulator/device/Heap.h"

#include <atomic>

namespace gputaint::emu {

/// A module is registered once, and is loaded into a context at its first use
/// there. Kernels and variables are known by the address of their host
/// counterpart. The methods are thread-safe, and act on the current context.
///
/// A library registers its module while it holds the dynamic loader's lock, and
/// the JIT takes that lock. The JIT therefore runs under the lock of its module
/// alone, which registration never takes.
class Registry {
public:
  /// A kernel as one context has it.
  struct LoadedKernel {
    KernelInfo Info;
    /// Set by the program, to allow more than the default.
    std::atomic<uint32_t> DynamicSharedLimit = 0;
  };
  /// A module as one context has it.
  struct Instance {
    std::unique_ptr<DeviceCode> Code;
    std::map<std::string, std::shared_ptr<LoadedKernel>> Kernels;
  };
  struct Module : std::enable_shared_from_this<Module> {
    const void *Data = nullptr;
    /// If this is set, no other context can use the module.
    const Context *OnlyContext = nullptr;
    /// Whether the module is the taint runtime's, and not the program's.
    std::atomic<bool> HasServiceKernel = false;
    /// This guards the instances and their code.
    std::mutex Loading;
    std::map<const Context *, Instance> Instances;
  };
  using ModulePtr = std::shared_ptr<Module>;
  struct Kernel {
    ModulePtr Owner;
    const void *Key;
    std::string Name;
    /// The addresses of these are the opaque handles that CUDA gives out. Each
    /// is a key of the kernel too.
    char KernelHandle = 0, FunctionHandle = 0;
  };
  struct Symbol {
    ModulePtr Owner;
    std::string Name;
  };

  Registry(Engine &Loader, Heap &Memory) : Loader(Loader), Memory(Memory) {}

  Module *addModule(const void *Data, const Context *OnlyContext = nullptr);
  void addKernel(Module *Owner, const void *Key, llvm::StringRef Name);
  void addVariable(Module *Owner, const void *Key, llvm::StringRef Name);
  /// Returns the contexts into which \p M has been loaded.
  static std::vector<const Context *> users(Module &M);
  void removeModule(Module *Owner);
  /// After a reset, variables start again from their initialisers.
  void unloadAll(const Context &From);

  /// These return nothing for an unknown key.
  std::shared_ptr<Kernel> kernel(const void *Key);
  std::optional<Symbol> symbol(const void *Key);

  static bool isLoaded(Module &M);
  static bool isLoaded(const Kernel &K);
  llvm::Expected<std::shared_ptr<LoadedKernel>> load(const Kernel &K);
  llvm::Expected<std::optional<Variable>> load(const Symbol &S);
  /// Code for a kernel that is about to run \p Threads threads.
  llvm::Expected<Runner> code(const Kernel &K, const KernelInfo &Info,
                              uint64_t Threads);
  /// That of the first module with a kernel that can be loaded.
  std::optional<Architecture> architecture();
  /// Says whether \p Address, in the context \p In, lies in a variable that has
  /// been registered.
  bool isRegistered(uint64_t Address, const Context &In);

private:
  /// The caller holds the module's lock.
  llvm::Expected<Instance &> instance(Module &M);
  std::vector<ModulePtr> modules();

  Engine &Loader;
  Heap &Memory;
  /// This guards the three tables, and is never held while a module's lock is
  /// taken.
  std::mutex Mutex;
  std::vector<ModulePtr> Modules;
  std::map<const void *, std::shared_ptr<Kernel>> Kernels;
  std::map<const void *, Symbol> Variables;
};

} // namespace gputaint::emu

#endif
