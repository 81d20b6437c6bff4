//===- Linking.cpp - Reads what modules say of themselves -----------------===//
//
// This is the half of ModuleTable that links modules. For each link of a
// module, and each context that uses it, link() takes three steps:
//
//    read()       copies the link from the device, without the lock
//    connect()    tells tracked code where the map is, and parses its summaries
//    addFacts()   records the module's variables, for tracking and for erasure
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/host/Runtime.h"

namespace gputaint {

/// Everything about one link that must be asked of the vendor, and so is
/// gathered without the lock.
struct ModuleTable::ReadLink {
  struct Variable {
    std::string Name;
    /// The address by which the vendor's API knows the variable, or 0.
    uint64_t ForHost;
  };

  uint64_t Address;
  LinkedUnit Unit;
  /// One entry for each of Unit.Variables.
  std::vector<Variable> Variables;
};

namespace {

void addSummaries(ModuleInstance &I, const LinkedUnit &Unit) {
  for (KernelSummary &Each : parseSummaries(Unit.Summaries)) {
    Each.Sites = Unit.Facts.Sites;
    std::string Symbol = Each.Text.substr(0, Each.Text.find('\0'));
    if (Symbol.empty())
      for (uint32_t Site : Each.Secrets)
        I.SecretsOfFunctions.push_back(Each.Sites + Site);
    else
      I.Summaries.emplace(Symbol,
                          std::make_shared<KernelSummary>(std::move(Each)));
  }
}

} // namespace

/// Reads the link \p Key. Returns std::nullopt if the module has no code for
/// the device, or is still being registered. This drops the lock.
std::optional<ModuleTable::ReadLink>
ModuleTable::read(Session &S, const Module &M, const void *Key, int Context) {
  return S.unlocked([&, IsAddress = M.OnlyIn.has_value(),
                     Keys = M.VariableKeys]() -> std::optional<ReadLink> {
    ModuleMemory Memory{S->Vendor, Context};
    uint64_t Address = IsAddress ? reinterpret_cast<uint64_t>(Key)
                                 : S->Vendor.symbolAddress(Key, Context);
    std::optional Unit = readUnit(Memory, Address);
    if (!Unit)
      return std::nullopt;
    ReadLink New{Address, std::move(*Unit), {}};
    for (const abi::Variable &V : New.Unit.Variables) {
      std::string Name = readString(Memory, V.Name);
      // Ask only for variables that are exported and registered, since HIP ends
      // the process if it is asked for a symbol that does not exist.
      auto Registered = V.IsExported ? Keys.find(Name) : Keys.end();
      New.Variables.push_back(
          {Name, Registered == Keys.end()
                     ? 0
                     : S->Vendor.symbolAddress(Registered->second, Context)});
    }
    return New;
  });
}

/// Records what a module says in every mode: its variables, its use of the
/// heap, and the shared memory that was added to its kernels.
void ModuleTable::addFacts(Session &S, Module &M, int Context,
                           const ReadLink &New) {
  for (std::string_view Line : split(New.Unit.Padded, '\n'))
    if (std::vector Fields = split(Line, ' '); Fields.size() == 2)
      M.Padding[std::string(Fields[0])] = parseNumber(Fields[1]).value_or(0);
  M.UsesHeap |= New.Unit.Facts.UsesHeap != 0;

  ModuleInstance &I = M.In[Context];
  for (size_t Index = 0; Index < New.Variables.size(); ++Index) {
    const abi::Variable &V = New.Unit.Variables[Index];
    const auto &[Name, ForHost] = New.Variables[Index];
    if (auto [Entry, IsNew] = I.VariableAddresses.try_emplace(Name, V.Address);
        Entry->second != V.Address)
      Entry->second = 0;
    // Relocatable files share their inline variables, so another file's link
    // may have added this one.
    if (V.Size == 0 || S->Allocations.startingAt(V.Address))
      continue;
    auto A = std::make_shared<Allocation>();
    A->Kind = Allocation::Symbol;
    A->Owner = Context;
    A->Name = Name;
    A->DisplayName = concat("variable '", demangled(Name), "'");
    A->Size = V.Size;
    // Several modules may each define one inline variable, but its key leads to
    // only one of them. The others are known by their kernels' address alone.
    A->Begin =
        ForHost && !S->Allocations.startingAt(ForHost) ? ForHost : V.Address;
    A->Alias = A->Begin == V.Address ? 0 : V.Address;
    A->DeclaredSource =
        V.Secret ? declaredSecret(S, Context, V.Secret).second : 0;
    if (S->Allocations.addVariable(S, A))
      I.Variables.push_back(A);
  }
}

/// Gives a label to each secret that the module's code declares, and writes it
/// where that code reads it. See abi::EventSite::Kind.
bool ModuleTable::labelDeclaredSecrets(Session &S, int Context,
                                       const abi::ModuleFacts &Facts) {
  if (!S->Mode.HasLabels || Facts.EventCount == 0)
    return true;
  ModuleMemory Memory{S->Vendor, Context};
  std::vector<abi::EventSite> Sites(Facts.EventCount);
  if (!Memory.read(Sites.data(), Facts.EventSites,
                   Sites.size() * sizeof(abi::EventSite)))
    return false;
  for (size_t Index = 0; Index < Sites.size(); ++Index) {
    if (Sites[Index].Kind != abi::Finding::None)
      continue;
    abi::SeenLabels OfSecret{};
    OfSecret.Arrived =
        declaredSecret(S, Context, Facts.Sites + Sites[Index].Site).first.Label;
    if (!Memory.write(Facts.Events + (Index * sizeof(abi::Event)) +
                          offsetof(abi::Event, Labels),
                      &OfSecret, sizeof OfSecret))
      return false;
  }
  return true;
}

/// Tells a module that was built to track where the map is.
bool ModuleTable::connect(Session &S, Module &M, int Context,
                          const ReadLink &New) {
  ModuleInstance &I = M.In[Context];
  const LinkedUnit &Unit = New.Unit;
  if (!Unit.isCurrent()) {
    I.HasOtherVersion = true;
    S->Findings.reportOtherVersion(S);
  } else if (layoutOf(Unit.Facts.Version) != S->Mode.layout()) {
    I.HasOtherLayout = true;
    if (Unit.Facts.UsesHeap)
      I.UnmappedHeapUsers.push_back(New.Address);
    S->Findings.reportOtherLayout(S);
  } else if (S->Map && labelDeclaredSecrets(S, Context, Unit.Facts) &&
             S->Map->link(New.Address, Unit.Facts, Context)) {
    I.Addresses.push_back(New.Address);
  } else {
    return false;
  }
  for (std::string_view Name : split(Unit.Kernels, '\n'))
    ++I.Tracked[std::string(Name)];
  M.Recurses |= Unit.Facts.Recurses != 0;
  addSummaries(I, Unit);
  return true;
}

void ModuleTable::link(Session &S, const std::shared_ptr<Module> &M,
                       int Context) {
  // A context that is not a member runs the original code, but its variables
  // must still be erased.
  bool IsMember = S->Contexts.isMember(Context);
  auto MayGoOn = [&] {
    return !M->IsUnloaded && S->Mode.isActive() &&
           M->OnlyIn.value_or(Context) == Context &&
           S->Contexts.opened().contains(Context);
  };
  for (bool Tracks : {false, true}) {
    const std::vector<const void *> &Keys = Tracks ? M->Links : M->ErasureLinks;
    auto LinksRead = [&]() -> size_t & {
      ModuleInstance &I = M->In[Context];
      return Tracks ? I.Linked : I.ErasureLinked;
    };
    while (MayGoOn() && LinksRead() < Keys.size()) {
      size_t Index = LinksRead();
      std::optional New = read(S, *M, Keys[Index], Context);
      if (!New || !MayGoOn())
        return;
      // Another thread may have linked it meanwhile.
      if (LinksRead() != Index)
        continue;
      if (Tracks && IsMember && !connect(S, *M, Context, *New))
        return;
      ++LinksRead();
      addFacts(S, *M, Context, *New);
      const abi::ModuleFacts &Facts = New->Unit.Facts;
      if (Facts.UsesHeap && !Facts.IsTracked && !Tracks)
        M->In[Context].HeapUsers.try_emplace(New->Address, false);
      if (Tracks && Facts.HasSecrets && !ContextTable::announceSecrets(S))
        S->Findings.reportUntracked(
            S, "a module's secrets could not be put on the taint map");
    }
  }
}

void ModuleTable::linkAll(Session &S, int Context) {
  for (const auto &[Handle, M] : std::map(ByHandle))
    link(S, M, Context);
}

void ModuleTable::linkOwnerOf(Session &S, const void *VariableKey) {
  std::vector<std::shared_ptr<Module>> Owners;
  for (auto [Each, End] = ByVariable.equal_range(VariableKey); Each != End;
       ++Each)
    Owners.push_back(Each->second);
  for (const std::shared_ptr<Module> &M : Owners)
    link(S, M, S.Context);
}

std::vector<Kernel> ModuleTable::linkedKernels(Session &S, const void *Key) {
  std::vector<Kernel> All;
  for (auto [Each, End] = Kernels.equal_range(Key); Each != End; ++Each)
    All.push_back(Each->second);
  for (const Kernel &Each : All)
    link(S, Each.Of, S.Context);
  return All;
}

std::pair<Secret, NodeId> ModuleTable::declaredSecret(Session &S, int Context,
                                                      uint64_t Site) {
  constexpr const char *Verb = "declared secret";
  DeviceSite Declared = readSite({S->Vendor, Context}, Site);
  // Several kernels, files and devices may each have a site for one secret.
  Frame Place = ownFrame(Declared.Frames);
  StackDepot::Id &Where = Declarations[Place.location()];
  if (!Where)
    Where = S->Stacks.add({Place});
  Secret Result = naming::lastingSecret(S, Declared.Note, Verb, Where);
  NodeId Source = S->Diagram.source(Declared.Note, Verb, Where);
  if (S->Map)
    S->Map->setDeclared(Source, Result.Label);
  return {Result, Source};
}

} // namespace gputaint
