//===- Modules.h - The program's modules and their variables ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_MODULES_H
#define GPUTAINT_RUNTIME_HOST_MODULES_H

#include "runtime/host/Allocation.h"
#include "runtime/host/KernelSummary.h"
#include "runtime/host/ModuleLinks.h"
#include "runtime/host/Naming.h"

#include <unordered_map>

namespace gputaint {

/// A module as it is loaded in one context.
struct ModuleInstance {
  /// How many entries of Module::Links, and of Module::ErasureLinks, have been
  /// read.
  size_t Linked = 0, ErasureLinked = 0;
  /// The device addresses of the links that have been connected to the map.
  std::vector<uint64_t> Addresses{};
  /// Whether one of its files was built by another version of gputaint.
  bool HasOtherVersion = false;
  /// Whether one of its files needs labels and the map has none, or the
  /// reverse.
  bool HasOtherLayout = false;
  /// For each kernel of relocatable code, how many files have a tracked copy.
  std::map<std::string, unsigned> Tracked{};
  /// The kernels' summaries, by symbol. Several files may define one kernel.
  std::unordered_multimap<std::string, FootprintCache> Summaries{};
  /// The sites of the secrets that are declared outside kernels.
  std::vector<uint64_t> SecretsOfFunctions{};
  /// The address on the map of each variable, by name. The address is 0 if
  /// several variables have that name.
  std::map<std::string, uint64_t> VariableAddresses{};
  std::vector<std::shared_ptr<Allocation>> Variables;
  /// The addresses of the abi::ErasureLinks of code that uses the heap, and for
  /// each whether it has been told where to note its blocks.
  std::map<uint64_t, bool> HeapUsers{};
  /// The addresses of the abi::ModuleLinks of code that uses the heap but
  /// cannot use the map, because of its layout. Each is removed once it has
  /// been told where to note its blocks.
  std::vector<uint64_t> UnmappedHeapUsers{};
};

/// One fat binary, or one module that was loaded through the driver API.
struct Module {
  /// The keys by which the vendor knows the module's abi::ModuleLinks, and its
  /// abi::ErasureLinks. Relocatable code has a link for each file.
  std::vector<const void *> Links, ErasureLinks;
  /// For a module of the driver API, the one context that it is loaded in. Its
  /// keys are then device addresses.
  std::optional<int> OnlyIn;
  bool UsesHeap = false, Recurses = false;
  /// Whether it is tracked code built with `-fgpu-rdc`, in which each file has
  /// a link of its own.
  bool Relocatable = false;
  /// For each kernel, how many files register it. If fewer have a tracked copy
  /// (ModuleInstance::Tracked), the one that runs may be untracked.
  std::map<std::string, unsigned> Registered;
  /// The keys of the program's variables, by name.
  std::map<std::string, const void *> VariableKeys;
  /// For each kernel, how much static shared memory instrumentation has added.
  /// See abi::ModuleFacts::PaddedKernels.
  std::map<std::string, uint64_t> Padding;
  /// The module's state in each context that has used it.
  std::map<int, ModuleInstance> In;
  bool IsUnloaded = false;
};

struct Kernel {
  std::shared_ptr<Module> Of;
  std::string Name;
};

/// Knows the program's modules, with their kernels and variables.
///
/// The vendor knows a module by a handle, and its kernels and variables by
/// keys, which are host addresses. Each module that the plugin has built also
/// has a link (ModuleLinks.h). To "link" a module is to read that variable,
/// record the module's variables and summaries, and tell it where the taint map
/// is.
///
/// To read a link, the vendor must load the module, which may wait for the
/// context. So a module that arrives while the program runs is linked only when
/// the program itself makes a call that loads it.
class ModuleTable {
public:
  /// \name Registration
  /// @{
  void add(void *Handle);
  /// The arguments with which the caller must register a module's link with the
  /// vendor. Key is null if there is no link to register.
  struct LinkVariable {
    const void *Key = nullptr;
    const char *Name = nullptr;
    size_t Size = 0;
  };
  /// Records the mode and ABI version that a module was built with, and returns
  /// the link that the caller must register.
  LinkVariable recordBuild(Session &S, void *Handle, abi::Mode BuiltIn,
                           uint32_t Version);
  void addKernel(void *Handle, const void *Key, const char *Name);
  /// Makes the handle \p Other a second key for the kernel \p Key.
  void addKernelHandle(const void *Other, const void *Key);
  void addVariable(void *Handle, const void *Key, const char *Name);
  /// Records and links a module that the driver API has loaded. \p Link and
  /// \p ErasureLink are the device addresses of its links, or 0.
  void addLoaded(Session &S, void *Handle, int Context, uint64_t Link,
                 uint64_t ErasureLink);
  /// Erases the module's variables, and forgets it.
  void unload(Session &S, void *Handle);
  /// @}

  /// \name Linking
  /// Each of these functions may drop the lock.
  /// @{
  void linkAll(Session &S, int Context);
  /// Links, in the session's context, the module that defines a variable.
  void linkOwnerOf(Session &S, const void *VariableKey);
  /// Returns the kernels that a launch of \p Key may run, after linking their
  /// modules in the session's context. There are several if several modules
  /// instantiate one template.
  std::vector<Kernel> linkedKernels(Session &S, const void *Key);
  /// @}

  /// Forgets the modules' state in a context that is going away.
  void leave(Session &S, int Context);
  /// Marks every module as unlinked, because the map has been dropped.
  void forgetLinks(Session &S);

  /// Returns the secret that device code declares at \p Site, and its node in
  /// the report's diagram.
  std::pair<Secret, NodeId> declaredSecret(Session &S, int Context,
                                           uint64_t Site);

private:
  struct ReadLink;

  Module &moduleOf(void *Handle);
  void link(Session &S, const std::shared_ptr<Module> &M, int Context);
  static std::optional<ReadLink> read(Session &S, const Module &M,
                                      const void *Key, int Context);
  bool labelDeclaredSecrets(Session &S, int Context,
                            const abi::ModuleFacts &Facts);
  bool connect(Session &S, Module &M, int Context, const ReadLink &New);
  void addFacts(Session &S, Module &M, int Context, const ReadLink &New);

  std::map<void *, std::shared_ptr<Module>> ByHandle;
  std::unordered_multimap<const void *, Kernel> Kernels;
  std::unordered_multimap<const void *, std::shared_ptr<Module>> ByVariable;
  /// The stack of each place at which a secret is declared, by its location.
  std::map<std::string, StackDepot::Id> Declarations;
};

} // namespace gputaint

#endif
