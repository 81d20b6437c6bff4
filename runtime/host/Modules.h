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
  /// How many of the module's links of each kind have been read.
  size_t Linked = 0, ErasureLinked = 0;
  /// Where those links are that have been connected to the map.
  std::vector<uint64_t> Addresses{};
  /// Whether one of them was built by another version of gputaint.
  bool HasOtherVersion = false;
  /// Whether one of them needs the layout that the map does not have.
  bool HasOtherLayout = false;
  /// For each kernel, how many files track it.
  std::map<std::string, unsigned> Tracked{};
  /// By their kernel's symbol, which several files may define.
  std::unordered_multimap<std::string, FootprintCache> Summaries{};
  /// The sites of the secrets that are declared outside kernels.
  std::vector<uint64_t> SecretsOfFunctions{};
  /// By name, on the map. It is 0 if several variables have the name.
  std::map<std::string, uint64_t> VariableAddresses{};
  std::vector<std::shared_ptr<Allocation>> Variables;
  /// The abi::ErasureLinks of code that uses the heap, and whether each has
  /// been told where to note its blocks.
  std::map<uint64_t, bool> HeapUsers{};
  /// The abi::ModuleLinks of code of the other layout that uses the heap, until
  /// they have been told.
  std::vector<uint64_t> UnmappedHeapUsers{};
};

struct Module {
  /// The keys of its abi::ModuleLinks, and of its abi::ErasureLinks.
  std::vector<const void *> Links, ErasureLinks;
  /// If set, it is in that context alone, and its keys are device addresses.
  std::optional<int> OnlyIn;
  bool UsesHeap = false, Recurses = false;
  /// Whether each of its files has its own link, if it was built to track.
  bool Relocatable = false;
  /// For each kernel, how many files register it.
  std::map<std::string, unsigned> Registered;
  /// The program's own variables that it has registered.
  std::map<std::string, const void *> VariableKeys;
  /// See abi::ModuleFacts::Padded.
  std::map<std::string, uint64_t> Padding;
  /// By context.
  std::map<int, ModuleInstance> In;
  bool IsUnloaded = false;
};

struct Kernel {
  std::shared_ptr<Module> Of;
  std::string Name;
};

/// The vendor knows a module by a handle, and its kernels and variables by
/// keys, which are host addresses. Each module that the plugin has built also
/// has a link: a variable that describes it, and tells it where the map is.
///
/// To read a link the vendor must load the module, which may wait for the
/// context. So a module that arrives while the program runs is linked only when
/// the program itself makes a call that loads it.
class ModuleTable {
public:
  /// \name Registration
  /// @{
  void add(void *Handle);
  /// Says how to register a module's link with the vendor. Key is null if it
  /// has none.
  struct LinkVariable {
    const void *Key = nullptr;
    const char *Name = nullptr;
    size_t Size = 0;
  };
  LinkVariable instrumented(Session &S, void *Handle, abi::Mode BuiltIn,
                            uint32_t Version);
  void addKernel(void *Handle, const void *Key, const char *Name);
  /// Lets \p Other name the kernel \p Key too.
  void addKernelHandle(const void *Other, const void *Key);
  void addVariable(void *Handle, const void *Key, const char *Name);
  /// For the driver API. These are the addresses of the module's
  /// abi::ModuleLink and of its abi::ErasureLink, or 0.
  void loadedAt(Session &S, void *Handle, int Context, uint64_t Link,
                uint64_t ErasureLink);
  /// Erases the module's variables, and forgets it.
  void unload(Session &S, void *Handle);
  /// @}

  /// \name Linking
  /// These may drop the lock.
  /// @{
  void linkAll(Session &S, int Context);
  /// Links the module that has this variable in the session's context.
  void linkOwnerOf(Session &S, const void *VariableKey);
  /// Returns the kernels that \p Key may run, linked in the session's context.
  /// Several modules may define one template's kernel.
  std::vector<Kernel> linkedKernels(Session &S, const void *Key);
  /// @}

  /// Forgets all that modules have in a context that goes away.
  void leave(Session &S, int Context);
  /// The map has gone, so each module must be linked again.
  void forgetLinks(Session &S);

  /// Returns the secret that is declared at a site, and its node in the graph.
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
