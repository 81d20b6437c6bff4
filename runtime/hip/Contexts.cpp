//===- Contexts.cpp - HIP has one context for each device -----------------===//
//
// Under HIP a context's number is simply its device's ordinal, so most of the
// vendor's functions in runtime/api/Contexts.h have nothing to do.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Contexts.h"
#include "common/Text.h"

namespace gputaint::api {

int currentContext() {
  KeepLastError Hidden;
  int Ordinal = 0;
  return REAL(GetDevice)(&Ordinal) == Success ? Ordinal : -1;
}

void holdCurrentContext(int /*Context*/) {}
int contextNamed(void * /*Handle*/) { return -1; }
void forgetContext(int /*Context*/) {}

ContextSwitch::ContextSwitch(int Context) {
  if (int Former = 0; Context >= 0 && REAL(GetDevice)(&Former) == Success &&
                      Former != Context && REAL(SetDevice)(Context) == Success)
    Undo = Former;
}

ContextSwitch::~ContextSwitch() {
  if (Undo >= 0)
    (void)REAL(SetDevice)(Undo);
}

/// The memory is coherent, since the host must see it change while a kernel
/// runs.
Status allocateMapped(void **Out, size_t Size) {
  return REAL_AS(HostMalloc, (void **, size_t, unsigned))(
      Out, Size, hipHostMallocMapped | hipHostMallocCoherent);
}

std::string architectureOfCurrentDevice() {
  return concat(
      "gfx", currentAttribute(hipDeviceAttributeComputeCapabilityMajor),
      currentAttribute(hipDeviceAttributeComputeCapabilityMinor), "*");
}

Status freePinned(void *Pointer) { return REAL(HostFree)(Pointer); }

} // namespace gputaint::api
