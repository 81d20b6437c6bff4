//===- Registration.cpp - Registering and loading device code -------------===//
//
// Before `main`, the host code that the compiler generates registers each fat
// binary, with its kernels and variables. Those calls only fill in the
// Registry. A module is loaded into a context when one of its kernels or
// variables is first used there.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include <cstdlib>

using namespace gputaint::emu;

namespace {

struct FatBinaryWrapper {
  uint32_t Magic, Version;
  const void *Data;
};

Registry::Module *moduleOf(void **Handle) {
  return reinterpret_cast<Registry::Module *>(Handle);
}

/// Waits for the context's streams, other than \p Except. CUDA says that
/// loading code lazily may do so, and here it always does, so that a deadlock
/// which this can cause shows. The wait is allowed during a capture, because
/// captured work is in no stream.
void waitBeforeLoading(Device &D, const StreamSet::Stream *Except = nullptr) {
  static const bool IsEager =
      llvm::StringRef(std::getenv("CUDA_MODULE_LOADING")) == "EAGER";
  if (LoadsLazily && !IsEager)
    D.Streams.waitForAll(*CurrentContext, Except);
}

} // namespace

llvm::Expected<std::shared_ptr<Registry::LoadedKernel>>
gputaint::emu::loadKernel(Device &D, const Registry::Kernel &K,
                          const StreamSet::Stream *In) {
  if (!Registry::isLoaded(K))
    waitBeforeLoading(D, In);
  return D.Modules.load(K);
}

Status gputaint::emu::findSymbol(Device &D, const void *Symbol,
                                 Variable &Found) {
  std::optional<Registry::Symbol> S = D.Modules.symbol(Symbol);
  if (!S)
    return GPU(ErrorInvalidSymbol);
  if (lacksBinary(D, *S->Owner))
    return GPU_ERROR_NO_BINARY;
  if (!Registry::isLoaded(*S->Owner))
    waitBeforeLoading(D);
  std::optional<Variable> Result;
  if (llvm::Error Failure = D.Modules.load(*S).moveInto(Result)) {
    printError(toString(std::move(Failure)));
    return GPU_ERROR_BAD_BINARY;
  }
  return Result ? setOutput(&Found, *Result) : GPU(ErrorInvalidSymbol);
}

Status gputaint::emu::withSymbol(const void *Symbol, size_t Size, size_t Offset,
                                 llvm::function_ref<Status(void *)> Body) {
  return call([&](Device &D) {
    Variable Found{};
    if (Status Error = findSymbol(D, Symbol, Found))
      return Error;
    if (Offset > Found.Size || Size > Found.Size - Offset)
      return GPU(ErrorInvalidValue);
    return Body(reinterpret_cast<void *>(Found.Address + Offset));
  });
}

bool gputaint::emu::hasUnknownOwner(Device &D, const Heap::Block &B,
                                    uint64_t Address) {
  return !KnowsModuleMemory && D.Settings.Devices > 1 &&
         B.Type == Heap::Kind::Variables &&
         !D.Modules.isRegistered(Address, *B.Owner);
}

void gputaint::emu::unloadModule(Device &D, Registry::Module &M) {
  for (const Context *User : Registry::users(M))
    D.Streams.waitForAll(*User);
  D.Modules.removeModule(&M);
}

EMULATOR_EXPORT void **
GPU_PRIVATE(RegisterFatBinary)(FatBinaryWrapper *Wrapper) {
  return reinterpret_cast<void **>(
      Device::get().Modules.addModule(Wrapper->Data));
}

EMULATOR_EXPORT void GPU_PRIVATE(UnregisterFatBinary)(void **Handle) {
  // At exit the module is left alone. Pending kernels are abandoned then, and
  // one may still be running in the background.
  if (isUsable())
    unloadModule(Device::get(), *moduleOf(Handle));
}

// Callers pass more arguments to these two, which the emulator has no use for.
EMULATOR_EXPORT void GPU_PRIVATE(RegisterFunction)(void **Handle,
                                                   const void *Stub,
                                                   const char *Name) {
  Device::get().Modules.addKernel(moduleOf(Handle), Stub, Name);
}

EMULATOR_EXPORT void GPU_PRIVATE(RegisterVar)(void **Handle, const void *Host,
                                              const char *Name) {
  Device::get().Modules.addVariable(moduleOf(Handle), Host, Name);
}
