//===- Launches.cpp - Launches of kernels ---------------------------------===//
//
// The handlers for every way to launch a kernel. Each describes its launch as a
// KernelLaunch, and ends in launch(), which calls LaunchTracker before and
// after the vendor's function.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Launches.h"

#include "runtime/api/EarlyAllocations.h"
#include "runtime/host/HostArguments.h"

namespace gputaint::api {

namespace {

/// The attribute for a kernel's limit on dynamic shared memory, which has the
/// same number in every API.
constexpr int MostDynamicShared = GPU(FuncAttributeMaxDynamicSharedMemorySize);

uint64_t sharedPadding(const void *Kernel) {
  if (!Runtime::get().Mode.isActive())
    return 0;
  Session S(Session::OnDevice);
  return LaunchTracker::sharedPadding(S, Kernel);
}

/// Implements fitShared(). \p Ask gets the kernel's limit from the vendor.
template <typename Fn> size_t fit(const void *Kernel, size_t Wanted, Fn Ask) {
  uint64_t Padding = Wanted ? sharedPadding(Kernel) : 0;
  if (!Padding)
    return Wanted;
  KeepLastError Hidden;
  int Most = 0;
  return Ask(Most) == Success && Wanted - Most <= Padding ? Most : Wanted;
}

/// Does what fitShared() does, for a function of a module that the driver API
/// has loaded.
size_t fitSharedOfFunction(void *Function, size_t Wanted) {
  return fit(Function, Wanted, [&](int &Most) {
    return REAL_SYMBOL(GPU_DRIVER(FuncGetAttribute),
                       Status(int *, int, void *))(&Most, MostDynamicShared,
                                                   Function);
  });
}

/// Lowers a kernel's new limit on dynamic shared memory by what instrumentation
/// has added, so that a limit which fitted the original kernel is still
/// accepted.
Status setKernelAttribute(const Call &C, const void *Kernel, int Which,
                          int &Value) {
  if (int Padding = Which == MostDynamicShared ? int(sharedPadding(Kernel)) : 0;
      Value > Padding)
    Value -= Padding;
  return C();
}

Status launch(const Call &C, const KernelLaunch &Launch, VendorStream In) {
  Ticket Launched;
  Launched.In = C.stream(In);
  bool Runs = true;
  if (Runtime::get().Mode.isActive()) {
    Runs = !isCapturing(C.stream(In));
    adoptEarlyAllocations();
    Session S(Session::ForLaunch);
    if (Runs)
      S->Launches.begin(S, Launch, Launched);
    else
      LaunchTracker::prepareForGraph(S, Launch);
  }
  NextLaunch::get().clear();
  Status Error = C();
  if (Runs)
    LaunchTracker::end(Launched, Error == Success);
  return Error;
}

/// Handles the call that every launch stub makes first. The stub then passes
/// copies of its arguments, whose own marks mean nothing.
Status popConfiguration(const Call &C) {
  NextLaunch::get().ArgumentsAreCopies = true;
  return Status(C.raw());
}

template <typename Size>
Status launchKernel(const Call &C, const void *Stub, dim3 Grid, dim3 Block,
                    void **Arguments, Size &Shared, VendorStream In) {
  Shared = fitShared(Stub, Shared);
  return launch(C, describeLaunch(Stub, Grid, Block, Arguments), In);
}

/// cudaLaunchConfig_t or hipLaunchConfig_t, which have the same layout. It is
/// declared here because older HIP headers lack it, and can go when those do.
struct LaunchConfiguration {
  dim3 Grid, Block;
  size_t Shared;
  VendorStream In;
  void *Attributes;
  unsigned AttributeCount;
};

Status launchAsConfigured(const Call &C, const LaunchConfiguration *&Given,
                          const void *Stub, void **Arguments) {
  return withChanged(
      Given,
      [&](LaunchConfiguration &Fitted) {
        Fitted.Shared = fitShared(Stub, Fitted.Shared);
      },
      [&] {
        return Given ? launch(C,
                              describeLaunch(Stub, Given->Grid, Given->Block,
                                             Arguments),
                              Given->In)
                     : C();
      });
}

Status launchFunction(const Call &C, void *Function, unsigned GridX,
                      unsigned GridY, unsigned GridZ, unsigned BlockX,
                      unsigned BlockY, unsigned BlockZ, unsigned &Shared,
                      VendorStream In, void **Arguments, void **Extra) {
  Shared = fitSharedOfFunction(Function, Shared);
  return launch(C,
                describeLaunch(Function, dim3(GridX, GridY, GridZ),
                               dim3(BlockX, BlockY, BlockZ), Arguments, Extra),
                In);
}

Status launchFunctionCooperatively(const Call &C, void *Function,
                                   unsigned GridX, unsigned GridY,
                                   unsigned GridZ, unsigned BlockX,
                                   unsigned BlockY, unsigned BlockZ,
                                   unsigned &Shared, VendorStream In,
                                   void **Arguments) {
  return launchFunction(C, Function, GridX, GridY, GridZ, BlockX, BlockY,
                        BlockZ, Shared, In, Arguments, nullptr);
}

#ifdef __HIP_PLATFORM_AMD__
/// Handles hipLaunchByPtr. Earlier calls have set its dimensions, stream and
/// arguments, which the runtime therefore does not know.
Status launchByPointer(const Call &C, const void *Stub) {
  return launch(C, {Stub}, nullptr);
}

Status launchKernelTimed(const Call &C, const void *Stub, dim3 Grid, dim3 Block,
                         void **Arguments, size_t &Shared, VendorStream In,
                         hipEvent_t /*Start*/, hipEvent_t /*Stop*/,
                         int /*Flags*/) {
  return launchKernel(C, Stub, Grid, Block, Arguments, Shared, In);
}

/// Handles hipExtModuleLaunchKernel, which counts the grid in threads and not
/// in blocks.
Status launchFunctionTimed(const Call &C, void *Function, unsigned GridX,
                           unsigned GridY, unsigned GridZ, unsigned BlockX,
                           unsigned BlockY, unsigned BlockZ, size_t &Shared,
                           VendorStream In, void **Arguments, void **Extra,
                           hipEvent_t /*Start*/, hipEvent_t /*Stop*/,
                           unsigned /*Flags*/) {
  Shared = fitSharedOfFunction(Function, Shared);
  KernelLaunch Launch =
      describeLaunch(Function, dim3(GridX, GridY, GridZ),
                     dim3(BlockX, BlockY, BlockZ), Arguments, Extra);
  // If the last block on an axis is partial, both sizes count as unknown there.
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    uint32_t &Grid = Launch.Grid[Axis], &Block = Launch.Block[Axis];
    if (Block != 0 && Grid % Block == 0)
      Grid /= Block;
    else
      Grid = Block = 0;
  }
  return launch(C, Launch, In);
}
#else
Status launchFunctionAsConfigured(const Call &C, const CUlaunchConfig *&Given,
                                  void *Function, void **Arguments,
                                  void **Extra) {
  return withChanged(
      Given,
      [&](CUlaunchConfig &Fitted) {
        Fitted.sharedMemBytes =
            fitSharedOfFunction(Function, Fitted.sharedMemBytes);
      },
      [&] {
        if (!Given)
          return C();
        dim3 Grid(Given->gridDimX, Given->gridDimY, Given->gridDimZ),
            Block(Given->blockDimX, Given->blockDimY, Given->blockDimZ);
        return launch(C,
                      describeLaunch(Function, Grid, Block, Arguments, Extra),
                      Given->hStream);
      });
}
#endif

} // namespace

size_t fitShared(const void *Stub, size_t Wanted) {
  return fit(Stub, Wanted, [&](int &Most) {
    GPU(FuncAttributes) Of{};
    Status Error = REAL_AS(FuncGetAttributes,
                           (GPU(FuncAttributes) *, const void *))(&Of, Stub);
    Most = Of.maxDynamicSharedSizeBytes;
    return Error;
  });
}

KernelLaunch describeLaunch(const void *Stub, dim3 Grid, dim3 Block,
                            void **Arguments, void **Extra) {
  // Extra is a list of keys and values. These are the keys of the buffer of
  // arguments and of its size, which are the same for both vendors.
  constexpr uintptr_t BufferKey = 1, SizeKey = 2;
  const char *Buffer = nullptr;
  const size_t *Size = nullptr;
  for (; Extra; Extra += 2) {
    if (addressOf(Extra[0]) == BufferKey)
      Buffer = static_cast<const char *>(Extra[1]);
    else if (addressOf(Extra[0]) == SizeKey)
      Size = static_cast<const size_t *>(Extra[1]);
    else
      break;
  }
  KernelLaunch Launch{
      Stub, {Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}, Arguments};
  if (Buffer && Size)
    Launch.Packed = {Buffer, *Size};
  return Launch;
}

#define VENDOR_CALLS_OF_LAUNCHES
#include "common/VendorCalls.def"

} // namespace gputaint::api
