//===- Modules.cpp - The program's modules and their variables ------------===//

#include "common/Text.h"
#include "runtime/host/Build.h"
#include "runtime/host/Tracker.h"
#include <algorithm>
#include <unistd.h>
#include <utility>

namespace gputaint {

void Tracker::moduleLoaded(void *Handle) {
  Lock Held(Mutex);
  Modules.try_emplace(Handle);
}

Tracker::LinkVariable Tracker::moduleInstrumented(void *Handle, uint32_t Mode,
                                                  uint32_t Version) {
  Lock Held(Mutex);
  BuiltToTrack |= abi::tracks(abi::Mode(Mode));
  Erasing |= abi::erases(abi::Mode(Mode));
  ErasesEverything |= abi::Mode(Mode) == abi::Mode::Erase;
  MapIsBehind = true;
  if (!Handle)
    return {};
  auto Found = Modules.find(Handle);
  if (Found == Modules.end()) {
    reportUntracked(
        "the program's calls bypass this runtime, so nothing is tracked and no "
        "global memory is erased; link the shared vendor runtime, after this "
        "one",
        false);
    return {};
  }
  Module &M = Found->second;
  // In mode `erase`, the modules of earlier releases have no link.
  if (!abi::tracks(abi::Mode(Mode)))
    return Version != abi::Version
               ? LinkVariable()
               : LinkVariable{M.ErasureLinks.emplace_back(&M),
                              abi::ErasureLinkSymbol, sizeof(abi::ErasureLink)};
  if (Version != abi::Version)
    foundStaleModule();
  if (Version != abi::Version && Version != FormerVersion)
    return {};
  return {addLinkForTracking(M, &M), abi::ModuleLinkSymbol,
          Version == FormerVersion ? FormerLinkBytes : sizeof(abi::ModuleLink)};
}

/// The runtime that only erases reads such a link for the module's variables,
/// and never writes it. The kernels then run their original code.
const void *Tracker::addLinkForTracking(Module &M, const void *Key) {
  return (build::canTrack() ? M.Links : M.ErasureLinks).emplace_back(Key);
}

/// Its kernels run their original code, and may put secrets anywhere.
void Tracker::foundStaleModule() {
  if (!std::exchange(TaintIsUnknown, true))
    reportUntracked("a module was built by another version of gputaint; "
                    "rebuild it to have it tracked",
                    false);
}

void Tracker::moduleLoadedAt(void *Handle, uint64_t Link,
                             uint64_t ErasureLink) {
  Lock Held(Mutex);
  Module &M = Modules[Handle];
  M.OnlyOn = Device.current();
  if (ErasureLink) {
    M.ErasureLinks = {reinterpret_cast<void *>(ErasureLink)};
    Erasing = ErasesEverything = MapIsBehind = true;
  }
  if (!Link)
    return;
  addLinkForTracking(M, reinterpret_cast<void *>(Link));
  BuiltToTrack = MapIsBehind = true;
}

void Tracker::kernelRegistered(void *Handle, const void *Stub,
                               const char *Name) {
  Lock Held(Mutex);
  // The driver API can be asked for a function any number of times.
  auto [First, Last] = Kernels.equal_range(Stub);
  if (Modules[Handle].OnlyOn && First != Last)
    return;
  Kernels.emplace(Stub, Kernel{Handle, Name});
  ++Modules[Handle].Registered[Name];
}

void Tracker::variableRegistered(void *Handle, const void *Key,
                                 const char *Name) {
  Lock Held(Mutex);
  Module &M = Modules[Handle];
  if (std::string_view(Name).starts_with(abi::UnitLinkPrefix)) {
    addLinkForTracking(M, Key);
    M.Relocatable = MapIsBehind = true;
  } else if (std::string_view(Name).starts_with(abi::UnitErasureLinkPrefix)) {
    M.ErasureLinks.push_back(Key);
    MapIsBehind = true;
  } else {
    M.VariableKeys[Name] = Key;
  }
}

uint64_t Tracker::addressOfLink(const Module &M, const void *Key, int Ordinal) {
  return M.OnlyOn ? reinterpret_cast<uint64_t>(Key)
                  : Device.symbolAddress(Key, Ordinal);
}

/// Takes in the facts that modules give in every mode.
void Tracker::addUnit(Module &M, int Ordinal, const LinkedUnit &Unit) {
  for (std::string_view Line : split(Unit.Padded, '\n'))
    if (std::vector Fields = split(Line, ' '); Fields.size() == 2)
      M.Padding[std::string(Fields[0])] = parseNumber(Fields[1]).value_or(0);
  M.UsesHeap |= Unit.Facts.UsesHeap != 0;
  addVariables(M, Ordinal, Unit.Variables);
}

void Tracker::linkModule(Module &M, int Ordinal) {
  if (M.OnlyOn.value_or(Ordinal) != Ordinal)
    return;
  linkForErasure(M, Ordinal);
  for (Instance &I = M.On[Ordinal]; I.Linked < M.Links.size(); ++I.Linked) {
    uint64_t Link = addressOfLink(M, M.Links[I.Linked], Ordinal);
    std::optional Unit = readUnit(Device, Link);
    if (!Unit || (Unit->isCurrent() &&
                  !Map->link(I.Addresses.emplace_back(Link), Unit->Facts)))
      return;
    if (!Unit->isCurrent()) {
      I.IsStale = true;
      foundStaleModule();
    }
    for (std::string_view Name : split(Unit->Kernels, '\n'))
      ++I.Tracked[std::string(Name)];
    M.Recurses |= Unit->Facts.Recurses != 0;
    addSummaries(I, *Unit);
    addUnit(M, Ordinal, *Unit);
    if (Unit->Facts.HasSecrets && !announceSecrets())
      reportUntracked("a module's secrets could not be put on the taint map",
                      false);
  }
}

void Tracker::unlink(const Instance &I) {
  checkHeapErasure(I);
  for (uint64_t Link : I.Addresses) {
    EventFindings.erase(Link);
    if (Map)
      Map->unlink(Link);
  }
}

NodeId Tracker::declaredSecret(uint64_t Site) {
  DeviceSite Declared = readSite(Device, Site);
  // Several kernels, files and devices may each have a site for one secret.
  Frame Place = ownFrame(Declared.Frames);
  NodeId &Source = DeclaredSecrets[{Declared.Note, Place.location()}];
  if (!Source)
    Source =
        Graph.source(Declared.Note, "declared secret", Stacks.add({Place}));
  return Source;
}

void Tracker::addVariables(Module &M, int Ordinal,
                           const std::vector<abi::Variable> &List) {
  for (const abi::Variable &V : List) {
    std::string Name = readString(Device, V.Name);
    if (auto [Known, IsNew] =
            M.On[Ordinal].VariableAddresses.try_emplace(Name, V.Address);
        Known->second != V.Address)
      Known->second = 0;
    // Relocatable files share their inline variables.
    if (Allocations.contains(V.Address))
      continue;
    auto A = std::make_shared<Allocation>();
    A->Kind = Allocation::Symbol;
    A->Owner = Ordinal;
    A->Name = Name;
    A->Label = concat("variable '", demangled(Name), "'");
    A->Size = V.Size;
    auto Key = M.VariableKeys.find(A->Name);
    // HIP ends the process if it is asked for a symbol that is not there.
    A->Begin = !V.IsExported || Key == M.VariableKeys.end()
                   ? 0
                   : Device.symbolAddress(Key->second, Ordinal);
    // Several modules may define one inline variable, of which the key names
    // one.
    if (!A->Begin || Allocations.contains(A->Begin))
      A->Begin = V.Address;
    A->Alias = A->Begin == V.Address ? 0 : V.Address;
    if (A->Size != 0) {
      A->Node = Graph.add({Flows::Node::Buffer, A->Label});
      A->Declared = V.Secret ? declaredSecret(V.Secret) : 0;
      remember(A);
      Secrets.assign(A->rangeOnMap(), {});
      if (A->Declared)
        Secrets.add({V.Address, V.Size}, Secrets.ofSource(A->Declared),
                    Hop::Marked, StackDepot::None);
      M.On[Ordinal].Variables.push_back(A);
    }
  }
}

void Tracker::moduleUnloading(void *Handle) {
  // After a fork, the device's memory is still the parent's.
  if (getpid() != ProcessId)
    return;
  Lock Held(Mutex);
  if (auto Found = Modules.find(Handle);
      Found != Modules.end() &&
      (Found->second.OnlyOn || !Found->second.VariableKeys.empty()))
    for (int Ordinal : Device.opened())
      linkForErasure(Found->second, Ordinal);
  auto Node = Modules.extract(Handle);
  std::erase_if(Kernels,
                [&](const auto &K) { return K.second.Module == Handle; });
  if (!Node || std::ranges::all_of(Node.mapped().On, [](const auto &I) {
        return I.second.Linked == 0 && I.second.Variables.empty() &&
               I.second.HeapUsers.empty();
      }))
    return;
  // Its events go with it.
  bool Works = (Map || start()) && wait(Held, std::nullopt);
  collectEvents(true);
  for (const auto &[Ordinal, I] : Node.mapped().On) {
    unlink(I);
    for (const std::shared_ptr<Allocation> &A : I.Variables)
      for (uint64_t Memory : forget(*A, settle(A, Works, std::nullopt)))
        Device.release(Memory);
  }
}

uint64_t Tracker::sharedPadding(const void *Stub) {
  Lock Held(Mutex);
  auto K = Kernels.find(Stub);
  if (K == Kernels.end() || !start())
    return 0;
  linkForErasure(Modules[K->second.Module], Device.current());
  const auto &Padding = Modules[K->second.Module].Padding;
  auto Found = Padding.find(K->second.Name);
  return Found == Padding.end() ? 0 : Found->second;
}

} // namespace gputaint
