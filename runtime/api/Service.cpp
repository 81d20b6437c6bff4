//===- Service.cpp - Launches the service kernel --------------------------===//

#include "runtime/api/Service.h"

#include "runtime/host/VendorApi.h"

#include <algorithm>
#include <mutex>

namespace gputaint::api {

/// The forms of the service kernel that gputaint_embed() puts into this
/// library. See runtime/CMakeLists.txt.
extern "C" const char ServiceFatBinaryBegin[], ServiceBitcodeBegin[],
    ServicePtxBegin[];

namespace {

/// Returns the form of the service kernel that the emulator or the GPU can
/// load.
const char *serviceBinary() {
  if (SlotOf<"gputaintEmulatorVersion">.get())
    return ServiceBitcodeBegin;
#ifndef __HIP_PLATFORM_AMD__
  if (int DriverVersion = 0;
      REAL(DriverGetVersion)(&DriverVersion) == Success &&
      DriverVersion < OldestDriverForService)
    return ServicePtxBegin;
#endif
  return ServiceFatBinaryBegin;
}

/// Registers the service kernel with the vendor, the first time, as
/// compiler-generated code would. Returns the key by which it is launched.
const void *serviceStub() {
  // The real functions are looked up before call_once, which must not wait for
  // the dynamic loader while other threads are blocked on it.
  const char *Binary = serviceBinary();
  auto Register =
      REAL_SYMBOL(GPU_PRIVATE(RegisterFatBinary), void *(const void *));
  auto AddKernel =
      REAL_SYMBOL(GPU_PRIVATE(RegisterFunction),
                  void(void *, const void *, const char *, const char *, int,
                       void *, void *, void *, void *, void *));
  // HIP has no such function, and calling End then does nothing.
  auto End = REAL_SYMBOL(GPU_PRIVATE(RegisterFatBinaryEnd), void(void *));

  static struct {
    uint32_t Magic = FatBinaryMagic, Version = 1;
    const void *Data = nullptr, *Unused = nullptr;
  } Wrapper;
  static std::once_flag Once;
  std::call_once(Once, [&] {
    Wrapper.Data = Binary;
    void *Handle = Register(&Wrapper);
    AddKernel(Handle, &Wrapper, abi::ServiceKernelSymbol,
              abi::ServiceKernelSymbol, -1, nullptr, nullptr, nullptr, nullptr,
              nullptr);
    End(Handle);
  });
  return &Wrapper;
}

} // namespace

void loadService() {
  GPU(FuncAttributes) Unused{};
  (void)REAL_AS(FuncGetAttributes,
                (GPU(FuncAttributes) *, const void *))(&Unused, serviceStub());
}

ServiceLaunch::ServiceLaunch(const abi::Request &Work) : Stub(serviceStub()) {
  constexpr uint64_t MaxThreads = 256, BlocksPerProcessor = 8;
  uint64_t Wanted = (abi::wordsFor(Work.Map, Work.Width) + 1) * Work.Rows;
  if (Work.Op == abi::Request::Spread)
    Wanted =
        Work.Rows * Work.Layers * (abi::hasLongLines(Work) ? MaxThreads : 1);
  else if (Work.Op == abi::Request::Sign)
    Wanted = 1;
  uint64_t Processors = std::max(vendorApi().processorCount(), 1U);
  Block.x = std::clamp<uint64_t>(Wanted, 1, MaxThreads);
  Grid.x = std::clamp<uint64_t>((Wanted + Block.x - 1) / Block.x, 1,
                                Processors * BlocksPerProcessor);
}

} // namespace gputaint::api
