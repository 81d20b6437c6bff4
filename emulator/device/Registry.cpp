//===- Registry.cpp - The program's modules and their contents ------------===//

#include "emulator/device/Registry.h"

#include "common/abi/Service.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

bool isUsable(const Registry::Module &M) {
  return !M.OnlyContext || M.OnlyContext == CurrentContext;
}

} // namespace

Registry::Module *Registry::addModule(const void *Data,
                                      const Context *OnlyContext) {
  auto New = std::make_shared<Module>();
  New->Data = Data;
  New->OnlyContext = OnlyContext;
  std::scoped_lock Lock(Mutex);
  return Modules.emplace_back(std::move(New)).get();
}

void Registry::addKernel(Module *Owner, const void *Key, StringRef Name) {
  auto New = std::make_shared<Kernel>(
      Kernel{Owner->shared_from_this(), Key, Name.str()});
  if (Name == abi::ServiceKernelSymbol)
    Owner->HasServiceKernel = true;
  std::scoped_lock Lock(Mutex);
  if (Kernels.emplace(Key, New).second)
    Kernels[&New->KernelHandle] = Kernels[&New->FunctionHandle] = New;
}

void Registry::addVariable(Module *Owner, const void *Key, StringRef Name) {
  std::scoped_lock Lock(Mutex);
  Variables.emplace(Key, Symbol{Owner->shared_from_this(), Name.str()});
}

std::vector<const Context *> Registry::users(Module &M) {
  std::scoped_lock Lock(M.Loading);
  auto Keys = make_first_range(M.Instances);
  return {Keys.begin(), Keys.end()};
}

void Registry::removeModule(Module *Owner) {
  ModulePtr M = Owner->shared_from_this();
  {
    std::scoped_lock Lock(Mutex);
    std::erase_if(Kernels, [&](auto &K) { return K.second->Owner == M; });
    std::erase_if(Variables, [&](auto &V) { return V.second.Owner == M; });
    std::erase(Modules, M);
  }
  std::scoped_lock Lock(M->Loading);
  for (const auto &[In, Loaded] : M->Instances)
    Memory.release(Loaded.Code->variableStorage());
  M->Instances.clear();
}

std::vector<Registry::ModulePtr> Registry::modules() {
  std::scoped_lock Lock(Mutex);
  return Modules;
}

void Registry::unloadAll(const Context &From) {
  for (const ModulePtr &M : modules()) {
    std::scoped_lock Lock(M->Loading);
    M->Instances.erase(&From);
  }
}

std::shared_ptr<Registry::Kernel> Registry::kernel(const void *Key) {
  std::scoped_lock Lock(Mutex);
  auto Found = Kernels.find(Key);
  return Found != Kernels.end() && isUsable(*Found->second->Owner)
             ? Found->second
             : nullptr;
}

std::optional<Registry::Symbol> Registry::symbol(const void *Key) {
  std::scoped_lock Lock(Mutex);
  auto Found = Variables.find(Key);
  if (Found == Variables.end() || !isUsable(*Found->second.Owner))
    return std::nullopt;
  return Found->second;
}

bool Registry::isLoaded(Module &M) {
  std::scoped_lock Lock(M.Loading);
  return M.Instances.contains(CurrentContext);
}

bool Registry::isLoaded(const Kernel &K) {
  std::scoped_lock Lock(K.Owner->Loading);
  auto Found = K.Owner->Instances.find(CurrentContext);
  return Found != K.Owner->Instances.end() &&
         Found->second.Kernels.contains(K.Name);
}

Expected<Registry::Instance &> Registry::instance(Module &M) {
  if (auto Found = M.Instances.find(CurrentContext); Found != M.Instances.end())
    return Found->second;
  Instance New;
  if (Error Failure = Loader.load(M.Data).moveInto(New.Code))
    return Failure;
  return M.Instances[CurrentContext] = std::move(New);
}

Expected<std::shared_ptr<Registry::LoadedKernel>>
Registry::load(const Kernel &K) {
  std::scoped_lock Lock(K.Owner->Loading);
  Expected<Instance &> In = instance(*K.Owner);
  if (!In)
    return In.takeError();
  if (auto Found = In->Kernels.find(K.Name); Found != In->Kernels.end())
    return Found->second;
  auto New = std::make_shared<LoadedKernel>();
  if (Error Failure = In->Code->describe(K.Name).moveInto(New->Info))
    return Failure;
  return In->Kernels[K.Name] = New;
}

Expected<std::optional<Variable>> Registry::load(const Symbol &S) {
  std::scoped_lock Lock(S.Owner->Loading);
  Expected<Instance &> In = instance(*S.Owner);
  if (!In)
    return In.takeError();
  return In->Code->variable(S.Name);
}

Expected<Runner> Registry::code(const Kernel &K, const KernelInfo &Info,
                                uint64_t Threads) {
  std::scoped_lock Lock(K.Owner->Loading);
  Expected<Instance &> In = instance(*K.Owner);
  if (!In)
    return In.takeError();
  return In->Code->prepare(Info, Threads);
}

std::optional<Architecture> Registry::architecture() {
  for (const ModulePtr &M : modules()) {
    std::scoped_lock Lock(M->Loading);
    Expected<Instance &> In = instance(*M);
    if (!In)
      consumeError(In.takeError());
    else if (std::optional<Architecture> Found = In->Code->architecture())
      return Found;
  }
  return std::nullopt;
}

bool Registry::isRegistered(uint64_t Address, const Context &In) {
  std::unique_lock Lock(Mutex);
  auto All = to_vector(make_second_range(Variables));
  Lock.unlock();
  return any_of(All, [&](const Symbol &S) {
    std::scoped_lock Loading(S.Owner->Loading);
    auto Found = S.Owner->Instances.find(&In);
    if (Found == S.Owner->Instances.end())
      return false;
    std::optional<Variable> V = Found->second.Code->variable(S.Name);
    return V && Address - V->Address < V->Size;
  });
}

} // namespace gputaint::emu
