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
  std::string Image = Device::get().Kernels->copyImage(Data, Limit);
  if (Image.empty()) {
    complain("the module is cut short, or was built without --emulate");
    return BadImage;
  }
  auto *Module = new LoadedModule{std::move(Image)};
  Module->Registered = Device::get().program().addModule(Module->Image.data());
  return answer(Out, Module);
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
  Device::get().Work.waitForAll();
  Device::get().program().removeModule(Module->Registered);
  delete Module;
  return accept();
}

UNTYPED(GPU_DRIVER(ModuleGetFunction), const void **Out, LoadedModule *Module,
        const char *Name) {
  const void *Key = &*Module->Names.insert(Name).first;
  Registry &Program = Device::get().program();
  if (!Program.kernel(Key))
    Program.addKernel(Module->Registered, Key, Name);
  return llvm::errorToBool(Program.describe(*Program.kernel(Key)).takeError())
             ? NotFound
             : answer(Out, Key);
}

UNTYPED(GPU_DRIVER(ModuleGetGlobal), uint64_t *Address, size_t *Size,
        LoadedModule *Module, const char *Name) {
  const void *Key = &*Module->Names.insert(Name).first;
  Device::get().program().addVariable(Module->Registered, Key, Name);
  Variable Found{};
  if (findSymbol(Device::get(), Key, Found) != Success)
    return NotFound;
  (void)give(Address, Found.Address);
  (void)give(Size, Found.Size);
  return Success;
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
