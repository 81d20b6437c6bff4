//===- Contexts.cpp - Tells CUDA's contexts apart -------------------------===//
//
// The runtime's own calls use the runtime API, which acts on whatever context
// is current. cudaSetDevice would replace a context that the program has made
// with the primary one, and would make a primary context on a device that the
// thread has never used. So the runtime pushes and pops contexts instead.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Contexts.h"
#include "common/Text.h"

#include <set>

namespace gputaint::api {

namespace {

#define DRIVER(Symbol) REAL_PRELOADED(Symbol, decltype(Symbol))

/// Smaller numbers are the ordinals of devices.
constexpr int FirstCreatedContext = 1 << 16;

struct Table {
  std::mutex Mutex;
  std::map<CUcontext, int> Numbers;
  std::map<int, CUcontext> Handles;
  /// The devices whose primary context the runtime has retained.
  std::set<int> Retained;
  int NextNumber = FirstCreatedContext;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

CUcontext currentHandle() {
  CUcontext Handle = nullptr;
  (void)DRIVER(cuCtxGetCurrent)(&Handle);
  return Handle;
}

bool isPrimary(CUcontext Handle, int Ordinal) {
  unsigned Flags = 0;
  int IsActive = 0;
  CUcontext Primary = nullptr;
  // Retaining a primary context that is not active would make it. After a
  // reset, the thread may still have its handle, which then cannot be queried.
  if (DRIVER(cuDevicePrimaryCtxGetState)(Ordinal, &Flags, &IsActive) !=
      CUDA_SUCCESS)
    return true;
  if (CUdevice Unused = 0; !IsActive)
    return DRIVER(cuCtxGetDevice)(&Unused) != CUDA_SUCCESS;
  if (DRIVER(cuDevicePrimaryCtxRetain)(&Primary, Ordinal) != CUDA_SUCCESS)
    return true;
  (void)DRIVER(cuDevicePrimaryCtxRelease)(Ordinal);
  // The handle stays current after a reset, when it could not be recognised.
  std::scoped_lock Lock(table().Mutex);
  table().Numbers[Primary] = Ordinal;
  return Primary == Handle;
}

} // namespace

int currentContext() {
  KeepLastError Hidden;
  int Ordinal = 0;
  // This also makes libcudart load the driver's library.
  if (REAL(GetDevice)(&Ordinal) != Success)
    return -1;
  CUcontext Handle = currentHandle();
  if (!Handle)
    return Ordinal;
  if (int Known = contextNamed(Handle); Known >= 0)
    return Known;
  if (isPrimary(Handle, Ordinal))
    return Ordinal;
  std::scoped_lock Lock(table().Mutex);
  return table()
      .Numbers.try_emplace(Handle, table().NextNumber++)
      .first->second;
}

/// If the program released a primary context for the last time, its memory
/// would go without a call that the runtime sees.
void holdCurrentContext(int Context) {
  CUcontext Handle = currentHandle();
  if (!Handle)
    return;
  std::unique_lock Lock(table().Mutex);
  table().Numbers[Handle] = Context;
  table().Handles[Context] = Handle;
  bool Retains =
      Context < FirstCreatedContext && table().Retained.insert(Context).second;
  Lock.unlock();
  if (Retains)
    (void)DRIVER(cuDevicePrimaryCtxRetain)(&Handle, Context);
}

int contextNamed(void *Handle) {
  std::scoped_lock Lock(table().Mutex);
  auto Found = table().Numbers.find(static_cast<CUcontext>(Handle));
  return Found == table().Numbers.end() ? -1 : Found->second;
}

/// A primary context keeps its handle across a reset.
void forgetContext(int Context) {
  std::scoped_lock Lock(table().Mutex);
  table().Handles.erase(Context);
  if (Context >= FirstCreatedContext)
    std::erase_if(table().Numbers,
                  [&](auto Each) { return Each.second == Context; });
}

ContextSwitch::ContextSwitch(int Context) {
  if (Context < 0)
    return;
  std::unique_lock Lock(table().Mutex);
  auto Found = table().Handles.find(Context);
  CUcontext Wanted = Found == table().Handles.end() ? nullptr : Found->second;
  Lock.unlock();
  if (Wanted && Wanted != currentHandle() &&
      DRIVER(cuCtxPushCurrent)(Wanted) == CUDA_SUCCESS)
    Undo = Context;
}

ContextSwitch::~ContextSwitch() {
  if (CUcontext Popped = nullptr; Undo >= 0)
    (void)DRIVER(cuCtxPopCurrent)(&Popped);
}

Status allocateMapped(void **Out, size_t Size) {
  return REAL(HostAlloc)(Out, Size,
                         cudaHostAllocMapped | cudaHostAllocPortable);
}

std::string architectureOfCurrentDevice() {
  return concat("sm_", currentAttribute(cudaDevAttrComputeCapabilityMajor),
                currentAttribute(cudaDevAttrComputeCapabilityMinor));
}

bool hasCuda12Signatures() {
  constexpr int Cuda13 = 13000;
  int Release = Cuda13;
  (void)REAL(RuntimeGetVersion)(&Release);
  return Release < Cuda13;
}

Status freePinned(void *Pointer) { return REAL(FreeHost)(Pointer); }

} // namespace gputaint::api
