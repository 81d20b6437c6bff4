//===- Contexts.cpp - Tells CUDA's contexts apart -------------------------===//
//
// A program can create contexts of its own with the driver API, so under CUDA a
// context is not the same as a device. This file gives each a number.
//
// The runtime's own calls use the runtime API, which acts on whatever context
// is current. It cannot switch with cudaSetDevice, which would replace a
// context that the program has made with the primary one, and would create a
// primary context on a device that the thread has never used. It pushes and
// pops contexts instead.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Contexts.h"
#include "common/Text.h"

#include <set>

namespace gputaint::api {

namespace {

#define DRIVER(Symbol) REAL_PRELOADED(Symbol, decltype(Symbol))

/// The number of the first context that the program creates itself. Smaller
/// numbers are primary contexts, which have their device's ordinal.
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

/// Whether \p Handle is the primary context of the device \p Ordinal. If CUDA
/// cannot say, it is assumed to be.
bool isPrimary(CUcontext Handle, int Ordinal) {
  unsigned Flags = 0;
  int IsActive = 0;
  CUcontext Primary = nullptr;
  // The way to get the primary context's handle is to retain it, but that would
  // create it if it is not active. In that case, a handle that cannot be
  // queried is the primary one, left current after a reset.
  if (DRIVER(cuDevicePrimaryCtxGetState)(Ordinal, &Flags, &IsActive) !=
      CUDA_SUCCESS)
    return true;
  if (CUdevice Unused = 0; !IsActive)
    return DRIVER(cuCtxGetDevice)(&Unused) != CUDA_SUCCESS;
  if (DRIVER(cuDevicePrimaryCtxRetain)(&Primary, Ordinal) != CUDA_SUCCESS)
    return true;
  (void)DRIVER(cuDevicePrimaryCtxRelease)(Ordinal);
  // Remember the handle now. It stays current after a reset, when it could no
  // longer be recognised.
  std::scoped_lock Lock(table().Mutex);
  table().Numbers[Primary] = Ordinal;
  return Primary == Handle;
}

} // namespace

int currentContext() {
  KeepLastError Hidden;
  int Ordinal = 0;
  // This call also makes libcudart load libcuda, whose functions are used
  // below.
  if (REAL(GetDevice)(&Ordinal) != Success)
    return -1;
  CUcontext Handle = currentHandle();
  if (!Handle)
    return Ordinal;
  if (int Number = contextNamed(Handle); Number >= 0)
    return Number;
  if (isPrimary(Handle, Ordinal))
    return Ordinal;
  std::scoped_lock Lock(table().Mutex);
  return table()
      .Numbers.try_emplace(Handle, table().NextNumber++)
      .first->second;
}

/// The runtime retains each primary context. Otherwise the program's last
/// release would free its memory, and the runtime could not tell which release
/// is the last.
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

/// A primary context keeps its handle across a reset, so its number stays
/// known.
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
