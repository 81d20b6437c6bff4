//===- Registry.h - The program's modules and their contents ----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_REGISTRY_H
#define GPUTAINT_EMULATOR_DEVICE_REGISTRY_H

#include "emulator/device/Engine.h"
#include "emulator/device/Heap.h"

#include <atomic>

namespace gputaint::emu {

/// Knows the program's modules, kernels and variables. A module is registered
/// once, and is loaded into a context at its first use there. A kernel or a
/// variable is looked up by a key, which is usually the address of its
/// counterpart in host code. The methods are thread-safe, and act on the
/// current context.
///
/// The locks are arranged to avoid a deadlock with the dynamic loader. A
/// library registers its module while it holds the loader's lock, and the JIT
/// takes that lock too. So the JIT runs under only the lock of its own module,
/// which registration never takes.
class Registry {
public:
  /// The state of one kernel in one context.
  struct LoadedKernel {
    KernelInfo Info;
    /// The limit on dynamic shared memory that the program has set for the
    /// kernel, or 0 for the default.
    std::atomic<uint32_t> DynamicSharedLimit = 0;
  };
  /// The state of one module in one context.
  struct Instance {
    std::unique_ptr<DeviceCode> Code;
    std::map<std::string, std::shared_ptr<LoadedKernel>> Kernels;
  };
  struct Module : std::enable_shared_from_this<Module> {
    const void *Data = nullptr;
    /// If this is not null, the module was loaded into that context, and no
    /// other can use it.
    const Context *OnlyContext = nullptr;
    /// Whether the module is the taint runtime's own, and not the program's.
    std::atomic<bool> HasServiceKernel = false;
    /// Guards Instances and their code.
    std::mutex Loading;
    std::map<const Context *, Instance> Instances;
  };
  using ModulePtr = std::shared_ptr<Module>;
  struct Kernel {
    ModulePtr Owner;
    const void *Key;
    std::string Name;
    /// Only the addresses of these two matter. They are the opaque handles that
    /// CUDA gives out for the kernel, and each is one more key for it.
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
  /// Forgets every module's instance in \p From, which is being reset. The next
  /// use loads the module again, so its variables get their initial values.
  void unloadAll(const Context &From);

  /// These look up a key that the current context may use. They return null or
  /// std::nullopt if there is none.
  std::shared_ptr<Kernel> kernel(const void *Key);
  std::optional<Symbol> symbol(const void *Key);

  static bool isLoaded(Module &M);
  static bool isLoaded(const Kernel &K);
  llvm::Expected<std::shared_ptr<LoadedKernel>> load(const Kernel &K);
  llvm::Expected<std::optional<Variable>> load(const Symbol &S);
  /// Returns a Runner for \p K, which is about to be launched with \p Threads
  /// threads.
  llvm::Expected<Runner> code(const Kernel &K, const KernelInfo &Info,
                              uint64_t Threads);
  /// Returns the architecture of the first module that has a kernel and can be
  /// loaded.
  std::optional<Architecture> architecture();
  /// Returns whether \p Address, in the context \p In, lies in a variable that
  /// the program has registered.
  bool isRegistered(uint64_t Address, const Context &In);

private:
  /// Returns the instance of \p M in the current context, and loads it if need
  /// be. The caller must hold the module's lock.
  llvm::Expected<Instance &> instance(Module &M);
  std::vector<ModulePtr> modules();

  Engine &Loader;
  Heap &Memory;
  /// Guards the three tables below. It is never held while a module's lock is
  /// taken.
  std::mutex Mutex;
  std::vector<ModulePtr> Modules;
  std::map<const void *, std::shared_ptr<Kernel>> Kernels;
  std::map<const void *, Symbol> Variables;
};

} // namespace gputaint::emu

#endif
