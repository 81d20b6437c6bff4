//===- Modules.cpp - Modules, their kernels and their variables -----------===//

#include "common/abi/AlsoErases.h"
#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"
#include "runtime/api/EarlyAllocations.h"

namespace gputaint::api {

namespace {

void *registerModule(const Call &C, const void * /*Wrapper*/) {
  auto *Handle = reinterpret_cast<void *>(C.raw());
  Session(Session::Plain)->Modules.add(Handle);
  return Handle;
}

// These three functions return nothing, so their handlers' results are unused.

Status registerKernel(const Call &C, void *Handle, const void *Stub,
                      const char * /*DeviceFunction*/, const char *Name,
                      int /*ThreadLimit*/, void * /*Thread*/, void * /*Block*/,
                      void * /*BlockSize*/, void * /*GridSize*/,
                      void * /*WarpSize*/) {
  C.raw();
  Session(Session::Plain)->Modules.addKernel(Handle, Stub, Name);
  return Success;
}

Status registerVariable(const Call &C, void *Handle, const void *Key,
                        const char * /*DeviceAddress*/, const char *Name,
                        int /*External*/, size_t /*Size*/, int /*Constant*/,
                        int /*Global*/) {
  C.raw();
  Session(Session::Plain)->Modules.addVariable(Handle, Key, Name);
  return Success;
}

void unload(void *Handle) {
  Session S(Session::Plain);
  S->Modules.unload(S, Handle);
}

Status unregisterModule(const Call &C, void *Handle) {
  unload(Handle);
  C.raw();
  return Success;
}

Status unloadModule(const Call &C, void *Handle) {
  unload(Handle);
  return C();
}

/// Lets the module whose link is at \p Link choose the map's layout. This must
/// come before the first session on a device, which makes the map.
void chooseLayoutFor(uint64_t Link, int Context) {
  Runtime &State = Runtime::get();
  uint64_t Version = 0;
  if (State.Mode.HasLayout || !build::canTrack() ||
      State.Vendor.open(Context, true) == VendorApi::Role::Unusable ||
      !State.Vendor.read(&Version, Link + offsetof(abi::ModuleFacts, Version),
                         sizeof Version, Context))
    return;
  if (std::optional Layout = layoutOf(Version))
    Session(Session::Plain)->Mode.chooseLayout(*Layout);
}

Status loadModule(const Call &C, void **Handle, const void * /*Source*/) {
  if (Status Error = C(); Error != Success)
    return Error;
  KeepLastError Hidden;
  auto AddressOf = [&](const char *Symbol) {
    void *Address = nullptr;
    size_t Size = 0;
    (void)REAL_SYMBOL(GPU_DRIVER(ModuleGetGlobal),
                      Status(void **, size_t *, void *, const char *))(
        &Address, &Size, *Handle, Symbol);
    return addressOf(Address);
  };
  uint64_t Link = AddressOf(abi::ModuleLinkSymbol),
           ErasureLink = AddressOf(abi::ErasureLinkSymbol);
  // This module may be the first that gives the runtime anything to do.
  Policy &Mode = Runtime::get().Mode;
  if (ErasureLink)
    Mode.BuiltToErase = Mode.ErasesEverything = true;
  if (Link && AddressOf(abi::AlsoErasesSymbol))
    Mode.BuiltToErase = true;
  int Context = currentContext();
  if (Link) {
    chooseLayoutFor(Link, Context);
    Mode.BuiltToTrack = true;
  }
  adoptEarlyAllocations();
  Session S(Session::OnDevice);
  S->Modules.loadedAt(S, *Handle, Context, Link, ErasureLink);
  return Success;
}

Status loadModuleWithOptions(const Call &C, void **Handle, const void *Image,
                             unsigned /*Count*/, void * /*Options*/,
                             void * /*Values*/) {
  return loadModule(C, Handle, Image);
}

Status findFunction(const Call &C, void **Function, void *Handle,
                    const char *Name) {
  Status Error = C();
  if (Error == Success)
    Session(Session::Plain)->Modules.addKernel(Handle, *Function, Name);
  return Error;
}

Status findKernelHandle(const Call &C, void **Handle, const void *Stub) {
  Status Error = C();
  if (Error == Success)
    Session(Session::Plain)->Modules.addKernelHandle(*Handle, Stub);
  return Error;
}

Status findVariable(const Call &C, void ** /*Address*/, const void *Symbol) {
  Status Error = C();
  if (Error == Success) {
    Session S(Session::OnDevice);
    S->Modules.linkOwnerOf(S, Symbol);
  }
  return Error;
}

} // namespace

#define VENDOR_CALLS_OF_MODULES
#include "common/VendorCalls.def"

/// The plugin adds a call of this to each module's registration. It is named in
/// abi::RegisterSymbol.
extern "C" __attribute__((visibility("default"))) void
__gputaint_register(void *Handle, uint32_t Mode, uint32_t Version) {
  ModuleTable::LinkVariable Link;
  {
    Session S(Session::Plain);
    Link = S->Modules.instrumented(S, Handle, abi::Mode(Mode), Version);
  }
  if (Link.Key)
    REAL_SYMBOL(GPU_PRIVATE(RegisterVar),
                void(void *, const void *, const char *, const char *, int,
                     size_t, int, int))(Handle, Link.Key, Link.Name, Link.Name,
                                        0, Link.Size, 0, 0);
}

} // namespace gputaint::api
