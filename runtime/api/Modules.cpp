//===- Modules.cpp - Modules, their kernels and their variables -----------===//
//
// The handlers for the two ways in which device code arrives. Code that the
// compiler generates registers each fat binary, with its kernels and variables,
// before `main`. A program can also load a module itself, through the driver
// API. Both end in ModuleTable (runtime/host/Modules.h).
//
//===----------------------------------------------------------------------===//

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

// The vendor's functions for registering a kernel or a variable, and for
// unregistering a module, return void. The results of their handlers are
// unused.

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

/// Chooses the taint map's layout from the version in the link at \p Link,
/// unless the layout has been decided. Call this before the first session on a
/// device, because that session makes the map.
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
  // A module that is loaded has no host code to announce its mode, so its
  // symbols show that. It may be the first module to ask for tracking or
  // erasure.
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
  S->Modules.addLoaded(S, *Handle, Context, Link, ErasureLink);
  return Success;
}

Status loadModuleWithOptions(const Call &C, void **Handle, const void *Binary,
                             unsigned /*Count*/, void * /*Options*/,
                             void * /*Values*/) {
  return loadModule(C, Handle, Binary);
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

/// Tells the runtime the mode and ABI version of a module, and registers the
/// module's link with the vendor. Instrumented host code calls this function
/// under the name abi::RegisterSymbol; see passes/HostRegistration.cpp.
extern "C" __attribute__((visibility("default"))) void
__gputaint_register(void *Handle, uint32_t Mode, uint32_t Version) {
  ModuleTable::LinkVariable Link;
  {
    Session S(Session::Plain);
    Link = S->Modules.recordBuild(S, Handle, abi::Mode(Mode), Version);
  }
  if (Link.Key)
    REAL_SYMBOL(GPU_PRIVATE(RegisterVar),
                void(void *, const void *, const char *, const char *, int,
                     size_t, int, int))(Handle, Link.Key, Link.Name, Link.Name,
                                        0, Link.Size, 0, 0);
}

} // namespace gputaint::api
