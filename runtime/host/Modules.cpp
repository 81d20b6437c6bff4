//===- Modules.cpp - Registers the program's modules and unloads them -----===//
//
// This is the half of ModuleTable that keeps the lists of modules, kernels and
// variables. Linking.cpp has the half that reads a module's link.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Modules.h"

#include "common/abi/RelocatableHandle.h"
#include "runtime/host/Runtime.h"

#include <utility>

namespace gputaint {

namespace {

/// Adds the link of tracked code to \p M, and returns \p Key. The static
/// runtime, which only erases, treats it as a link for erasure: it reads the
/// module's variables from it and never activates it, so kernels take their
/// native path.
const void *addLinkForTracking(Module &M, const void *Key) {
  return (build::canTrack() ? M.Links : M.ErasureLinks).emplace_back(Key);
}

void unlink(Session &S, const ModuleInstance &I, int Context) {
  Erasure::checkHeapUsers(S, I, Context);
  for (uint64_t Link : I.Addresses)
    if (S->Map)
      S->Map->unlink(Link);
}

} // namespace

Module &ModuleTable::moduleOf(void *Handle) {
  std::shared_ptr<Module> &Entry = ByHandle[Handle];
  if (!Entry)
    Entry = std::make_shared<Module>();
  return *Entry;
}

void ModuleTable::add(void *Handle) { moduleOf(Handle); }

ModuleTable::LinkVariable ModuleTable::recordBuild(Session &S, void *Handle,
                                                   abi::Mode BuiltIn,
                                                   uint32_t Version) {
  if (abi::tracks(BuiltIn))
    S->Mode.BuiltToTrack = true;
  if (abi::erases(BuiltIn))
    S->Mode.BuiltToErase = true;
  if (BuiltIn == abi::Mode::Erase)
    S->Mode.ErasesEverything = true;
  std::optional Layout = layoutOf(Version);
  bool NeedsMap = abi::tracks(BuiltIn) && Layout && build::canTrack();
  // Every file first registers without a handle, even one that has no kernels,
  // and a relocatable one never has a real handle. So a file with labels only
  // makes them the default here. The first module that has a handle decides the
  // layout.
  if (NeedsMap && Layout->HasLabels && !S->Mode.HasLayout)
    S->Mode.HasLabels = true;
  // A call without a handle announces only the mode. A relocatable file has no
  // real handle either, so for it the most that can be checked is that some fat
  // binary has been registered through this runtime.
  if (!Handle ||
      (reinterpret_cast<uintptr_t>(Handle) == abi::RelocatableHandle &&
       !ByHandle.empty()))
    return {};
  if (!ByHandle.contains(Handle)) {
    S->Findings.reportUntracked(
        S, "the program's calls bypass this runtime, so nothing is tracked and "
           "no global memory is erased; link the shared vendor runtime, after "
           "this one");
    return {};
  }
  Module &M = moduleOf(Handle);
  // In mode `erase`, the modules of earlier releases have no link.
  if (!abi::tracks(BuiltIn))
    return Version != abi::Version
               ? LinkVariable()
               : LinkVariable{M.ErasureLinks.emplace_back(&M),
                              abi::ErasureLinkSymbol, sizeof(abi::ErasureLink)};
  if (!Layout)
    S->Findings.reportOtherVersion(S);
  if (NeedsMap && !S->Mode.chooseLayout(*Layout))
    S->Findings.reportOtherLayout(S);
  if (!Layout && Version != FormerVersion)
    return {};
  return {addLinkForTracking(M, &M), abi::ModuleLinkSymbol,
          Version == FormerVersion ? FormerLinkBytes : sizeof(abi::ModuleLink)};
}

void ModuleTable::addLoaded(Session &S, void *Handle, int Context,
                            uint64_t Link, uint64_t ErasureLink) {
  Module &M = moduleOf(Handle);
  M.OnlyIn = Context;
  if (ErasureLink)
    M.ErasureLinks = {reinterpret_cast<void *>(ErasureLink)};
  if (Link)
    addLinkForTracking(M, reinterpret_cast<void *>(Link));
  link(S, std::shared_ptr(ByHandle[Handle]), Context);
}

void ModuleTable::addKernel(void *Handle, const void *Key, const char *Name) {
  Module &M = moduleOf(Handle);
  // The driver API can be asked for a function any number of times.
  if (M.OnlyIn && Kernels.contains(Key))
    return;
  Kernels.emplace(Key, Kernel{ByHandle[Handle], Name});
  ++M.Registered[Name];
}

void ModuleTable::addKernelHandle(const void *Other, const void *Key) {
  if (Other == Key)
    return;
  std::vector<Kernel> Same;
  for (auto [Each, End] = Kernels.equal_range(Key); Each != End; ++Each)
    Same.push_back(Each->second);
  Kernels.erase(Other);
  for (const Kernel &Each : Same)
    Kernels.emplace(Other, Each);
}

void ModuleTable::addVariable(void *Handle, const void *Key, const char *Name) {
  Module &M = moduleOf(Handle);
  if (std::string_view(Name).starts_with(abi::UnitLinkPrefix)) {
    addLinkForTracking(M, Key);
    M.Relocatable = true;
  } else if (std::string_view(Name).starts_with(abi::UnitErasureLinkPrefix)) {
    M.ErasureLinks.push_back(Key);
  } else {
    M.VariableKeys[Name] = Key;
    ByVariable.emplace(Key, ByHandle[Handle]);
  }
}

void ModuleTable::unload(Session &S, void *Handle) {
  auto Node = ByHandle.extract(Handle);
  if (!Node || S->Mode.HasFinished || S->Mode.IsInert)
    return;
  std::shared_ptr<Module> M = Node.mapped();
  M->IsUnloaded = true;
  std::erase_if(Kernels, [&](const auto &K) { return K.second.Of == M; });
  std::erase_if(ByVariable, [&](const auto &V) { return V.second == M; });
  for (const auto &[Context, I] : std::exchange(M->In, {})) {
    if (I.Linked == 0 && I.Variables.empty() && I.HeapUsers.empty())
      continue;
    // The module's kernels may still be running, so wait before erasing its
    // variables. This adds no wait, since the vendor's unload waits too.
    bool Works =
        S->Contexts.waitForContext(S, Context) == VendorApi::WaitResult::Done;
    S->Events.collect(S, S->Contexts.members().size() == 1);
    unlink(S, I, Context);
    S->Allocations.remove(S, I.Variables, Works);
  }
}

void ModuleTable::leave(Session &S, int Context) {
  for (auto &[Handle, M] : ByHandle)
    if (auto Gone = M->In.extract(Context))
      unlink(S, Gone.mapped(), Context);
  auto GoesWithIt = [&](const std::shared_ptr<Module> &M) {
    return M->OnlyIn == Context;
  };
  std::erase_if(Kernels,
                [&](const auto &K) { return GoesWithIt(K.second.Of); });
  std::erase_if(ByHandle, [&](const auto &M) { return GoesWithIt(M.second); });
}

void ModuleTable::forgetLinks(Session &S) {
  for (auto &[Handle, M] : ByHandle)
    for (auto &[Context, I] : M->In) {
      Erasure::checkHeapUsers(S, I, Context);
      I = {.Variables = std::move(I.Variables)};
    }
}

} // namespace gputaint
