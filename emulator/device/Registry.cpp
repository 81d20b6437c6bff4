//===- Registry.cpp - The program's modules, kernels and variables --------===//

#include "emulator/device/Registry.h"

using namespace llvm;

namespace gputaint::emu {

Registry::Module *Registry::addModule(const void *Data) {
  std::scoped_lock Lock(Mutex);
  return &Modules.emplace_back(Module{Data, nullptr});
}

void Registry::addKernel(Module *Owner, const void *Key, StringRef Name) {
  auto New = std::make_shared<Kernel>();
  New->Owner = Owner;
  New->Name = Name;
  std::scoped_lock Lock(Mutex);
  Kernels.emplace(Key, std::move(New));
}

void Registry::addVariable(Module *Owner, const void *Key, StringRef Name) {
  std::scoped_lock Lock(Mutex);
  Variables.try_emplace(Key, Owner, Name);
}

void Registry::removeModule(Module *Owner) {
  std::scoped_lock Lock(Mutex);
  std::erase_if(Kernels, [&](auto &K) { return K.second->Owner == Owner; });
  std::erase_if(Variables, [&](auto &V) { return V.second.first == Owner; });
  if (Owner->Loaded)
    Memory.release(Owner->Loaded->variableStorage());
  Modules.remove_if([&](const Module &M) { return &M == Owner; });
}

void Registry::unloadAll() {
  std::scoped_lock Lock(Mutex);
  for (Module &M : Modules)
    M.Loaded.reset();
  for (auto &[Key, K] : Kernels)
    K->DynamicSharedLimit = 0;
}

Error Registry::load(Module &M) {
  if (M.Loaded)
    return Error::success();
  return Loader.load(M.Data).moveInto(M.Loaded);
}

std::optional<Architecture> Registry::architecture() {
  std::scoped_lock Lock(Mutex);
  for (Module &M : Modules)
    if (!errorToBool(load(M)))
      if (std::optional<Architecture> Found = M.Loaded->architecture())
        return Found;
  return std::nullopt;
}

std::shared_ptr<Registry::Kernel> Registry::kernel(const void *Key) {
  std::scoped_lock Lock(Mutex);
  auto Found = Kernels.find(Key);
  return Found == Kernels.end() ? nullptr : Found->second;
}

Expected<const KernelInfo &> Registry::describe(Kernel &K) {
  std::scoped_lock Lock(Mutex);
  if (Error Failure = load(*K.Owner))
    return Failure;
  if (K.Info)
    return *K.Info;
  Expected<KernelInfo> Info = K.Owner->Loaded->describe(K.Name);
  if (!Info)
    return Info.takeError();
  return K.Info.emplace(std::move(*Info));
}

Expected<Runner> Registry::code(Kernel &K, uint64_t Threads) {
  Expected<const KernelInfo &> Info = describe(K);
  if (!Info)
    return Info.takeError();
  std::scoped_lock Lock(Mutex);
  return K.Owner->Loaded->prepare(*Info, Threads);
}

Expected<std::optional<Variable>> Registry::variable(const void *Key) {
  std::scoped_lock Lock(Mutex);
  auto Found = Variables.find(Key);
  if (Found == Variables.end())
    return std::nullopt;
  auto &[Owner, Name] = Found->second;
  if (Error Failure = load(*Owner))
    return Failure;
  return Owner->Loaded->variable(Name);
}

} // namespace gputaint::emu
