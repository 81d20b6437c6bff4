//===- Mappings.cpp - Memory that the program maps itself -----------------===//
//
// The handlers for the virtual memory API: cuMemCreate, cuMemMap and their
// relatives. runtime/host/Mappings.h explains how that memory is followed.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Mappings.h"

#include "common/Text.h"
#include "runtime/api/Call.h"

namespace gputaint::api {

#define VIRTUAL(Name, ...) REAL_SYMBOL(GPU_VIRTUAL(Name), Status(__VA_ARGS__))

bool zeroPhysical(void *Handle, uint64_t Size,
                  const Contexts::OpenContext &In) {
  HiddenCallScope Hidden(In.Number);
  // This has the layout of CUmemAccessDesc, and lets one device read and write.
  struct {
    int Type = 1, Device, Flags = 3;
  } Access{.Device = In.Ordinal};
  void *At = nullptr;
  if (VIRTUAL(AddressReserve, void **, size_t, size_t, void *,
              uint64_t)(&At, Size, 0, nullptr, 0) != Success)
    return false;
  bool Done = VIRTUAL(Map, void *, size_t, size_t, void *,
                      uint64_t)(At, Size, 0, Handle, 0) == Success;
  if (Done) {
    Done = VIRTUAL(SetAccess, void *, size_t, void *, size_t)(At, Size, &Access,
                                                              1) == Success &&
           vendorApi().fill(addressOf(At), 0, Size, In.Number);
    (void)VIRTUAL(Unmap, void *, size_t)(At, Size);
  }
  (void)VIRTUAL(AddressFree, void *, size_t)(At, Size);
  return Done;
}

namespace {

Status create(const Call &C, void **Handle, size_t Size,
              const void * /*Properties*/, uint64_t /*Flags*/) {
  Status Error = C();
  if (Error == Success)
    Session(Session::Plain)->Mappings.onCreate(*Handle, Size);
  return Error;
}

Status exportHandle(const Call &C, void * /*Out*/, void *Handle, int /*Type*/,
                    uint64_t /*Flags*/) {
  Status Error = C();
  if (Error == Success) {
    Session S(Session::WithStack);
    S->Mappings.onExport(S, Handle);
    S->Findings.reportBypass(S, concat("taint does not follow ", C.Name));
  }
  return Error;
}

Status importHandle(const Call &C, void **Handle, void * /*Shared*/,
                    int /*Type*/) {
  Status Error = C();
  if (Error == Success) {
    Session S(Session::WithStack);
    S->Mappings.onImport(*Handle);
    S->Findings.reportBypass(S, concat("taint does not follow ", C.Name));
  }
  return Error;
}

Status retainHandle(const Call &C, void **Handle, void *At) {
  Status Error = C();
  if (Error == Success)
    Session(Session::Plain)->Mappings.onRetain(*Handle, At);
  return Error;
}

Status releaseHandle(const Call &C, void *Handle) {
  {
    Session S(Session::WithStack);
    S->Mappings.release(S, Handle);
  }
  return C();
}

Status map(const Call &C, void *At, size_t Size, size_t Offset, void *Handle,
           uint64_t /*Flags*/) {
  if (Status Error = C(); Error != Success)
    return Error;
  if (Session S(Session::OnDeviceWithStack);
      S->Mappings.onMap(S, At, Size, Offset, Handle))
    return Success;
  (void)VIRTUAL(Unmap, void *, size_t)(At, Size);
  return GPU(ErrorMemoryAllocation);
}

Status unmap(const Call &C, void *At, size_t Size) {
  {
    Session S(Session::WithStack);
    S->Mappings.unmap(S, At, Size);
  }
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_MAPPINGS
#include "common/VendorCalls.def"

} // namespace gputaint::api
