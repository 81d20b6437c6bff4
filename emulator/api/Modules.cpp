//===- Modules.cpp - Modules that the program loads itself ----------------===//
//
// These calls load device code from a file or a buffer, and look up its kernels
// and variables by name. The module goes into the same Registry as those that
// the compiler registers, but belongs to the current context alone.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace gputaint::emu;

namespace {

/// What the handle of a loaded module points to. Its kernels and variables have
/// no counterpart in host code, so the address of each string in Names serves
/// as the key.
struct LoadedModule {
  std::string Binary;
  Registry::Module *Registered = nullptr;
  std::set<std::string> Names{};
};

constexpr auto BadBinary = Status(200), NoFile = Status(301),
               NotFound = Status(500);

Status load(LoadedModule **Out, const char *Data, uint64_t Limit = UINT64_MAX) {
  return call([&](Device &D) {
    if (D.Settings.MissingImage)
      return GPU_ERROR_NO_BINARY;
    std::string Binary = D.CodeEngine->copyBinary(Data, Limit);
    if (Binary.empty()) {
      printError("the module is cut short, or was built without --emulate");
      return BadBinary;
    }
    auto *Module = exemptFromLeakCheck(new LoadedModule{std::move(Binary)});
    Module->Registered =
        D.Modules.addModule(Module->Binary.data(), CurrentContext);
    return setOutput(Out, Module);
  });
}

} // namespace

UNTYPED(GPU_DRIVER(ModuleLoad), LoadedModule **Out, const char *Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  return File ? load(Out, (*File)->getBufferStart(), (*File)->getBufferSize())
              : NoFile;
}

UNTYPED(GPU_DRIVER(ModuleLoadData), LoadedModule **Out, const char *Binary) {
  return load(Out, Binary);
}
UNTYPED(GPU_DRIVER(ModuleLoadDataEx), LoadedModule **Out, const char *Binary) {
  return load(Out, Binary);
}

UNTYPED(GPU_DRIVER(ModuleUnload), LoadedModule *Module) {
  return call([&](Device &D) {
    unloadModule(D, *Module->Registered);
    delete Module;
    return Success;
  });
}

UNTYPED(GPU_DRIVER(ModuleGetFunction), const void **Out, LoadedModule *Module,
        const char *Name) {
  return call([&](Device &D) {
    const void *Key = &*Module->Names.insert(Name).first;
    D.Modules.addKernel(Module->Registered, Key, Name);
    std::shared_ptr<Registry::Kernel> K = D.Modules.kernel(Key);
    if (!K)
      return GPU(ErrorInvalidResourceHandle);
    return llvm::errorToBool(loadKernel(D, *K).takeError())
               ? NotFound
               : setOutput(Out, Key);
  });
}

UNTYPED(GPU_DRIVER(ModuleGetGlobal), uint64_t *Address, size_t *Size,
        LoadedModule *Module, const char *Name) {
  return call([&](Device &D) {
    const void *Key = &*Module->Names.insert(Name).first;
    D.Modules.addVariable(Module->Registered, Key, Name);
    Variable Found{};
    if (findSymbol(D, Key, Found) != Success)
      return NotFound;
    (void)setOutput(Address, Found.Address);
    (void)setOutput(Size, Found.Size);
    return Success;
  });
}

UNTYPED(GPU_DRIVER(FuncGetAttribute), int *Out, unsigned Wanted,
        const void *Key) {
  GPU(FuncAttributes) Of{};
  if (Status Error = GPU(FuncGetAttributes)(&Of, Key))
    return Error;
  const int InOrder[] = {Of.maxThreadsPerBlock,
                         int(Of.sharedSizeBytes),
                         int(Of.constSizeBytes),
                         int(Of.localSizeBytes),
                         Of.numRegs,
                         Of.ptxVersion,
                         Of.binaryVersion,
                         Of.cacheModeCA,
                         Of.maxDynamicSharedSizeBytes};
  return succeedWith(Out, Wanted < std::size(InOrder) ? InOrder[Wanted] : 0);
}
