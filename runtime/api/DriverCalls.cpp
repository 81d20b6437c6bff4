//===- DriverCalls.cpp - Those driver calls that both vendors have --------===//

#include "runtime/api/DriverCalls.h"

using namespace gputaint::api;
using gputaint::Tracker;

namespace {

Status loaded(Status Error, void **Module) {
  if (Error != Success)
    return Error;
  KeepLastError Hidden;
  auto AddressOf = [&](const char *Symbol) {
    void *Address = nullptr;
    size_t Size = 0;
    (void)REAL_SYMBOL(GPU_DRIVER(ModuleGetGlobal),
                      Status(void **, size_t *, void *, const char *))(
        &Address, &Size, *Module, Symbol);
    return reinterpret_cast<uint64_t>(Address);
  };
  Tracker::get().moduleLoadedAt(*Module,
                                AddressOf(gputaint::abi::ModuleLinkSymbol),
                                AddressOf(gputaint::abi::ErasureLinkSymbol));
  return Success;
}

Status found(Status Error, void **Function, void *Module, const char *Name) {
  if (Error == Success)
    Tracker::get().kernelRegistered(Module, *Function, Name);
  return Error;
}

} // namespace

DRIVER(GPU_DRIVER(ModuleLoad), (void **Module, const char *Path),
       (Module, Path), loaded(Call(), Module))
DRIVER(GPU_DRIVER(ModuleLoadData), (void **Module, const void *Image),
       (Module, Image), loaded(Call(), Module))
DRIVER(GPU_DRIVER(ModuleLoadFatBinary), (void **Module, const void *Image),
       (Module, Image), loaded(Call(), Module))
DRIVER(GPU_DRIVER(ModuleLoadDataEx),
       (void **Module, const void *Image, unsigned Count, void *Options,
        void *Values),
       (Module, Image, Count, Options, Values), loaded(Call(), Module))
DRIVER(GPU_DRIVER(ModuleGetFunction),
       (void **Function, void *Module, const char *Name),
       (Function, Module, Name), found(Call(), Function, Module, Name))
DRIVER(GPU_DRIVER(ModuleUnload), (void *Module), (Module),
       (Tracker::get().moduleUnloading(Module), Call()))

DRIVER_SLICES(GPU_DRIVER(MemcpyHtoA), GPU_DRIVER(MemcpyHtoAAsync),
              (GPU(Array_t) To, size_t X, const void *From, size_t Size),
              (To, X, From, Size), between({To, X, 0}, {From, 0}, Size))
DRIVER_SLICES(GPU_DRIVER(MemcpyAtoH), GPU_DRIVER(MemcpyAtoHAsync),
              (void *To, GPU(Array_t) From, size_t X, size_t Size),
              (To, From, X, Size), between({To, 0}, {From, X, 0}, Size))
DRIVER_BLOCKING(GPU_DRIVER(MemcpyDtoA),
                (GPU(Array_t) To, size_t X, const void *From, size_t Size),
                (To, X, From, Size), between({To, X, 0}, {From, 0}, Size))
DRIVER_BLOCKING(GPU_DRIVER(MemcpyAtoD),
                (void *To, GPU(Array_t) From, size_t X, size_t Size),
                (To, From, X, Size), between({To, 0}, {From, X, 0}, Size))
DRIVER_BLOCKING(GPU_DRIVER(MemcpyAtoA),
                (GPU(Array_t) To, size_t ToX, GPU(Array_t) From, size_t X,
                 size_t Size),
                (To, ToX, From, X, Size),
                between({To, ToX, 0}, {From, X, 0}, Size))

#define DRIVER_FILL_ROWS(Bits)                                                 \
  DRIVER_SLICES(                                                               \
      GPU_DRIVER(MemsetD2D##Bits), GPU_DRIVER(MemsetD2D##Bits##Async),         \
      (void *To, size_t Pitch, uint##Bits##_t Value, size_t Count,             \
       size_t Rows),                                                           \
      (To, Pitch, Value, Count, Rows),                                         \
      (gputaint::Transfer{To, nullptr, Count * sizeof Value, Rows, Pitch}))

DRIVER_FILL_ROWS(8)
DRIVER_FILL_ROWS(16)
DRIVER_FILL_ROWS(32)
