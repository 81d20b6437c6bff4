//===- Allocation.cpp - Allocations and frees -----------------------------===//
//
// The handlers for cudaMalloc, cudaFree and their many relatives. An allocation
// is recorded after the vendor has made it. A free is handled before the vendor
// sees it, while the memory can still be erased.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Allocation.h"

#include "runtime/api/Contexts.h"
#include "runtime/api/EarlyAllocations.h"

namespace gputaint::api {

bool addAllocation(void *Pointer, size_t Size, Allocation::KindTy Kind,
                   bool IsPooled, std::optional<Stream> In) {
  if (const Policy &Mode = Runtime::get().Mode;
      !Mode.isActive() && !Mode.HasFinished && Kind != Allocation::Array) {
    noteEarlyAllocation(Pointer, Size, Kind, IsPooled);
    return true;
  }
  adoptEarlyAllocations();
  Session S(Session::OnDeviceWithStack);
  return S->Allocations.add(S, Pointer, Size, Kind, IsPooled, In);
}

Status releaseAllocation(const Call &C, const void *Pointer,
                         std::initializer_list<Allocation::KindTy> Kinds) {
  adoptEarlyAllocations();
  forgetEarlyAllocation(Pointer);
  if (!Pointer || !Runtime::get().Mode.isActive())
    return C();
  std::shared_ptr<Allocation> Refused;
  {
    Session S(Session::WithStack);
    Refused = S->Allocations.free(S, Pointer, Kinds);
  }
  Status Error = C();
  if (Refused && Error == Success) {
    Session S(Session::WithStack);
    if (S->Mode.erasesWhole() || !AllocationTable::isKnownClean(S, *Refused))
      Erasure::reportFailure(S,
                             "a stream capture kept the runtime from waiting "
                             "for memory, which was then freed as it is");
    S->Allocations.forget(S, *Refused);
  }
  return Error;
}

namespace {

/// Records an allocation that the vendor has made. If there is no room for its
/// taint, this frees it, and reports out-of-memory as the vendor would.
Status allocated(void **Out, size_t Size,
                 Allocation::KindTy Kind = Allocation::Device) {
  if (addAllocation(*Out, Size, Kind))
    return Success;
  void *Memory = std::exchange(*Out, nullptr);
  if (Kind == Allocation::Registered)
    (void)REAL(HostUnregister)(Memory);
  else
    (void)(Kind == Allocation::Pinned ? freePinned(Memory)
                                      : REAL(Free)(Memory));
  return setLastError(GPU(ErrorMemoryAllocation));
}

template <Allocation::KindTy Kind>
Status allocate(const Call &C, void **Out, size_t Size) {
  Status Error = C();
  return Error != Success ? Error : allocated(Out, Size, Kind);
}

template <Allocation::KindTy Kind>
Status allocateWithFlags(const Call &C, void **Out, size_t Size,
                         unsigned /*Flags*/) {
  return allocate<Kind>(C, Out, Size);
}

/// Only the driver API's form, cuMemAllocPitch, has the last parameter.
Status allocateRows(const Call &C, void **Out, size_t *Pitch, size_t /*Width*/,
                    size_t Rows, unsigned /*ElementBytes*/) {
  Status Error = C();
  return Error != Success ? Error : allocated(Out, *Pitch * Rows);
}

Status allocateVolume(const Call &C, GPU(PitchedPtr) * Out, GPU(Extent) Size) {
  Status Error = C();
  return Error != Success
             ? Error
             : allocated(&Out->ptr, Out->pitch * Size.height * Size.depth);
}

Status registerHostMemory(const Call &C, void *Host, size_t Size,
                          unsigned /*Flags*/) {
  return allocate<Allocation::Registered>(C, &Host, Size);
}

Status allocateInStream(const Call &C, void **Out, size_t Size,
                        VendorStream In) {
  Status Error = C();
  // A captured allocation is made by the graph at each run, with no call that
  // the runtime sees. It therefore stays unknown memory.
  if (Error != Success || isCapturing(C.stream(In)) ||
      addAllocation(*Out, Size, Allocation::Device, PoolsAreApart,
                    C.stream(In)))
    return Error;
  (void)REAL(FreeAsync)(std::exchange(*Out, nullptr), C.stream(In));
  return setLastError(GPU(ErrorMemoryAllocation));
}

Status allocateFromPool(const Call &C, void **Out, size_t Size, void * /*Pool*/,
                        VendorStream In) {
  return allocateInStream(C, Out, Size, In);
}

template <Allocation::KindTy... Kinds>
Status release(const Call &C, void *Pointer) {
  return releaseAllocation(C, Pointer, {Kinds...});
}

Status releaseInStream(const Call &C, void *Pointer, VendorStream In) {
  adoptEarlyAllocations();
  forgetEarlyAllocation(Pointer);
  if (Pointer && Runtime::get().Mode.isActive() && !isCapturing(C.stream(In))) {
    Session S(Session::OnDeviceWithStack);
    if (!S->Frees.free(S, Pointer, C.stream(In)))
      return Success;
  }
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_ALLOCATION
#include "common/VendorCalls.def"

} // namespace gputaint::api
