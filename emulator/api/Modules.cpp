//===- Modules.cpp - Modules that the program loads itself ----------------===//

#include "emulator/api/Call.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace gputaint::emu;

namespace {

/// The addresses of its names are the keys of its kernels and variables.
struct LoadedModule {
  std::string Image;
  Registry::Module *Registered = nullptr;
  std::set<std::string> Names{};
};

constexpr auto BadImage = Status(200), NoFile = Status(301),
               NotFound = Status(500);

Status load(LoadedModule **Out, const char *Data, uint64_t Limit = UINT64_MAX) {
  return call([&](Device &D) {
    if (D.Settings.MissingImage)
      return GPU_ERROR_NO_IMAGE;
    std::string Image = D.Kernels->copyImage(Data, Limit);
    if (Image.empty()) {
      complain("the module is cut short, or was built without --emulate");
      return BadImage;
    }
    auto *Module = keptByDevice(new LoadedModule{std::move(Image)});
    Module->Registered =
        D.Program.addModule(Module->Image.data(), CurrentContext);
    return give(Out, Module);
  });
}

} // namespace

UNTYPED(GPU_DRIVER(ModuleLoad), LoadedModule **Out, const char *Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  return File ? load(Out, (*File)->getBufferStart(), (*File)->getBufferSize())
              : NoFile;
}

UNTYPED(GPU_DRIVER(ModuleLoadData), LoadedModule **Out, const char *Image) {
  return load(Out, Image);
}
UNTYPED(GPU_DRIVER(ModuleLoadDataEx), LoadedModule **Out, const char *Image) {
  return load(Out, Image);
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
    D.Program.addKernel(Module->Registered, Key, Name);
    std::shared_ptr<Registry::Kernel> K = D.Program.kernel(Key);
    if (!K)
      return GPU(ErrorInvalidResourceHandle);
    return llvm::errorToBool(loadKernel(D, *K).takeError()) ? NotFound
                                                            : give(Out, Key);
  });
}

UNTYPED(GPU_DRIVER(ModuleGetGlobal), uint64_t *Address, size_t *Size,
        LoadedModule *Module, const char *Name) {
  return call([&](Device &D) {
    const void *Key = &*Module->Names.insert(Name).first;
    D.Program.addVariable(Module->Registered, Key, Name);
    Variable Found{};
    if (findSymbol(D, Key, Found) != Success)
      return NotFound;
    (void)give(Address, Found.Address);
    (void)give(Size, Found.Size);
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
  return answer(Out, Wanted < std::size(InOrder) ? InOrder[Wanted] : 0);
}
