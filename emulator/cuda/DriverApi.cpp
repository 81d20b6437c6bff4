//===- DriverApi.cpp - The core of CUDA's driver API ----------------------===//
//
// Its handles are passed like the runtime API's, and the common errors have the
// same numbers. Trailing parameters that are of no use here are left out.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace gputaint::emu;

namespace {

/// The addresses of its names are the keys of its kernels and variables.
struct LoadedModule {
  std::unique_ptr<llvm::MemoryBuffer> Image;
  Registry::Module *Registered;
  std::set<std::string> Names;
};

constexpr auto NotFound = Status(500), NoFile = Status(301);

Status load(LoadedModule **Out, std::unique_ptr<llvm::MemoryBuffer> Image) {
  // An image starts with LLVM's wrapper header.
  if (!Image->getBuffer().starts_with("\xde\xc0\x17\x0b")) {
    complain("the module was built for a GPU; compile it with --emulate");
    return cudaErrorInvalidKernelImage;
  }
  Registry::Module *Registered =
      Device::get().program().addModule(Image->getBufferStart());
  return answer(Out, new LoadedModule{std::move(Image), Registered, {}});
}

} // namespace

EMULATOR_EXPORT Status cuInit() { return accept(); }
EMULATOR_EXPORT Status cuDriverGetVersion(int *Out) {
  return cudaDriverGetVersion(Out);
}
EMULATOR_EXPORT Status cuDeviceGetCount(int *Out) {
  return cudaGetDeviceCount(Out);
}
EMULATOR_EXPORT Status cuDeviceGet(int *Out, int Ordinal) {
  return onDevice(Ordinal, [&](Device &) { return give(Out, 0); });
}
EMULATOR_EXPORT Status cuDeviceGetAttribute(int *Out, cudaDeviceAttr Wanted,
                                            int Ordinal) {
  constexpr int HasVirtualMemory = 102;
  return int(Wanted) == HasVirtualMemory
             ? answer(Out, 1)
             : cudaDeviceGetAttribute(Out, Wanted, Ordinal);
}
EMULATOR_EXPORT Status cuDeviceGetName(char *Out, int Size) {
  std::snprintf(Out, Size, "gputaint emulator");
  return accept();
}
EMULATOR_EXPORT Status cuGetErrorName(Status Error, const char **Out) {
  return give(Out, cudaGetErrorName(Error));
}
EMULATOR_EXPORT Status cuGetErrorString(Status Error, const char **Out) {
  return give(Out, cudaGetErrorString(Error));
}

// There is one context.
EMULATOR_EXPORT Status cuCtxGetCurrent(void **Out) {
  return answer(Out, &Device::get());
}
EMULATOR_EXPORT Status cuCtxCreate_v4(void **Out) {
  return cuCtxGetCurrent(Out);
}
EMULATOR_EXPORT Status cuDevicePrimaryCtxRetain(void **Out) {
  return cuCtxGetCurrent(Out);
}
EMULATOR_EXPORT Status cuDevicePrimaryCtxRelease_v2() { return accept(); }
EMULATOR_EXPORT Status cuCtxSetCurrent() { return accept(); }
EMULATOR_EXPORT Status cuCtxDestroy_v2() { return cudaDeviceReset(); }
EMULATOR_EXPORT Status cuCtxSynchronize() { return cudaDeviceSynchronize(); }
EMULATOR_EXPORT Status cuStreamCreate(cudaStream_t *Out, unsigned Flags) {
  return cudaStreamCreateWithFlags(Out, Flags);
}
EMULATOR_EXPORT Status cuStreamDestroy_v2(cudaStream_t Stream) {
  return cudaStreamDestroy(Stream);
}
EMULATOR_EXPORT Status cuStreamSynchronize(cudaStream_t Stream) {
  return cudaStreamSynchronize(Stream);
}

EMULATOR_EXPORT Status cuMemAlloc_v2(void **Out, size_t Size) {
  return cudaMalloc(Out, Size);
}
EMULATOR_EXPORT Status cuMemAllocHost_v2(void **Out, size_t Size) {
  return cudaMallocHost(Out, Size);
}
EMULATOR_EXPORT Status cuMemFree_v2(void *Pointer) { return cudaFree(Pointer); }
EMULATOR_EXPORT Status cuMemFreeHost(void *Pointer) {
  return cudaFreeHost(Pointer);
}

#define DEFINE_COPIES(Name, Async, Kind)                                       \
  EMULATOR_EXPORT Status Name(void *To, const void *From, size_t Size) {       \
    return cudaMemcpy(To, From, Size, Kind);                                   \
  }                                                                            \
  EMULATOR_EXPORT Status Async(void *To, const void *From, size_t Size,        \
                               cudaStream_t Stream) {                          \
    return cudaMemcpyAsync(To, From, Size, Kind, Stream);                      \
  }

DEFINE_COPIES(cuMemcpy, cuMemcpyAsync, cudaMemcpyDefault)
DEFINE_COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, cudaMemcpyHostToDevice)
DEFINE_COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, cudaMemcpyDeviceToHost)
DEFINE_COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, cudaMemcpyDeviceToDevice)

EMULATOR_EXPORT Status cuMemsetD8_v2(void *To, uint8_t Value, size_t Count) {
  return fillWords(To, Value, sizeof Value, Count, nullptr);
}
EMULATOR_EXPORT Status cuMemsetD32_v2(void *To, uint32_t Value, size_t Count) {
  return fillWords(To, Value, sizeof Value, Count, nullptr);
}

EMULATOR_EXPORT Status cuModuleLoad(LoadedModule **Out, const char *Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  return File ? load(Out, std::move(*File)) : NoFile;
}

EMULATOR_EXPORT Status cuModuleLoadData(LoadedModule **Out,
                                        const uint32_t *Image) {
  bool IsOurs = Image[0] == 0x0B17C0DE;
  return load(Out, llvm::MemoryBuffer::getMemBufferCopy(
                       {reinterpret_cast<const char *>(Image),
                        IsOurs ? Image[2] + Image[3] : 0}));
}

EMULATOR_EXPORT Status cuModuleUnload(LoadedModule *Module) {
  Device::get().Work.waitForAll();
  Device::get().program().removeModule(Module->Registered);
  delete Module;
  return accept();
}

EMULATOR_EXPORT Status cuModuleGetFunction(const void **Out,
                                           LoadedModule *Module,
                                           const char *Name) {
  const void *Key = &*Module->Names.insert(Name).first;
  Registry &Program = Device::get().program();
  Program.addKernel(Module->Registered, Key, Name);
  return llvm::errorToBool(Program.describe(*Program.kernel(Key)).takeError())
             ? NotFound
             : answer(Out, Key);
}

EMULATOR_EXPORT Status cuModuleGetGlobal_v2(uint64_t *Address, size_t *Size,
                                            LoadedModule *Module,
                                            const char *Name) {
  const void *Key = &*Module->Names.insert(Name).first;
  Device::get().program().addVariable(Module->Registered, Key, Name);
  Variable Found{};
  if (findSymbol(Device::get(), Key, Found) != Success)
    return NotFound;
  (void)give(Address, Found.Address);
  (void)give(Size, Found.Size);
  return Success;
}

EMULATOR_EXPORT Status cuLaunchKernel(const void *Key, unsigned GridX,
                                      unsigned GridY, unsigned GridZ,
                                      unsigned BlockX, unsigned BlockY,
                                      unsigned BlockZ, unsigned Shared,
                                      cudaStream_t Stream, void **Arguments,
                                      void **Extra) {
  return Extra ? cudaErrorNotSupported
               : cudaLaunchKernel(Key, {GridX, GridY, GridZ},
                                  {BlockX, BlockY, BlockZ}, Arguments, Shared,
                                  Stream);
}
