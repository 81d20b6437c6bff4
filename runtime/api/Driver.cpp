//===- Driver.cpp - The runtime's own use of the vendor's API -------------===//

#include "runtime/host/Driver.h"

#include "runtime/api/Real.h"

#include <algorithm>
#include <atomic>

/// Made by gputaint_embed().
extern "C" const char ServiceFatBinaryBegin[], ServiceBitcodeBegin[];

namespace gputaint::api {

namespace {

constexpr int NoDevice = -1;

/// Hides the runtime's calls from the program: they act on the tracked device,
/// are allowed during a graph capture, and leave no last error behind.
class Scope {
public:
  explicit Scope(int Tracked) {
    (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
    if (Tracked != NoDevice && REAL(GetDevice)(&Former) == Success &&
        Former != Tracked)
      (void)REAL(SetDevice)(Tracked);
    else
      Former = NoDevice;
  }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;

  ~Scope() {
    if (Former != NoDevice)
      (void)REAL(SetDevice)(Former);
    (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
  }

private:
  KeepLastError Errors;
  int Former = NoDevice;
  GPU(StreamCaptureMode) Mode = GPU(StreamCaptureModeRelaxed);
};

void *pointer(uint64_t Address) { return reinterpret_cast<void *>(Address); }

/// Returns the key by which the service kernel is launched.
const void *registerService() {
  static const struct {
    uint32_t Magic = FatBinaryMagic, Version = 1;
    const void *Data = findReal("gputaintEmulatorVersion")
                           ? ServiceBitcodeBegin
                           : ServiceFatBinaryBegin;
    const void *Unused = nullptr;
  } Wrapper{};
  void **Handle = REAL_PRIVATE(RegisterFatBinary)(&Wrapper);
  REAL_PRIVATE(RegisterFunction)(Handle, &Wrapper, abi::ServiceKernelSymbol,
                                 abi::ServiceKernelSymbol, -1, nullptr, nullptr,
                                 nullptr, nullptr, nullptr);
  // HIP has no such function.
  REAL_PRIVATE(RegisterFatBinaryEnd)(Handle);
  return &Wrapper;
}

class VendorDriver final : public Driver {
public:
  bool open() override {
    Scope Hidden(NoDevice);
    int Current = 0;
    if (REAL(GetDevice)(&Current) != Success ||
        REAL(DeviceGetAttribute)(&Processors, ProcessorCountAttribute,
                                 Current) != Success ||
        REAL(StreamCreateWithFlags)(&Own, GPU(StreamNonBlocking)) != Success)
      return false;
    Tracked = Current;
    return true;
  }

  void close() override { Tracked = NoDevice; }

  bool isTrackedDeviceCurrent() override {
    KeepLastError Hidden;
    int Current = 0;
    return Tracked == NoDevice ||
           (REAL(GetDevice)(&Current) == Success && Current == Tracked);
  }

  unsigned processorCount() override { return Processors; }

  uint64_t heapSize() override {
    Scope Hidden(Tracked);
    size_t Size = 0;
    return REAL(DeviceGetLimit)(&Size, GPU(LimitMallocHeapSize)) == Success
               ? Size
               : 0;
  }

  uint64_t allocate(uint64_t Size) override {
    Scope Hidden(Tracked);
    void *Memory = nullptr;
    return REAL_AS(Malloc, (void **, size_t))(&Memory, Size) == Success
               ? reinterpret_cast<uint64_t>(Memory)
               : 0;
  }

  uint32_t *allocateMappedWord() override {
    Scope Hidden(Tracked);
    void *Memory = nullptr;
    return allocateMapped(&Memory, sizeof(uint32_t)) == Success
               ? static_cast<uint32_t *>(Memory)
               : nullptr;
  }

  void release(uint64_t Address) override {
    Scope Hidden(Tracked);
    (void)REAL(Free)(pointer(Address));
  }

  bool read(void *To, uint64_t From, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(MemcpyAsync)(To, pointer(From), Size,
                                      GPU(MemcpyDeviceToHost), Own));
  }

  bool write(uint64_t To, const void *From, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(MemcpyAsync)(pointer(To), From, Size,
                                      GPU(MemcpyHostToDevice), Own));
  }

  bool fill(uint64_t To, uint8_t Byte, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(MemsetAsync)(pointer(To), Byte, Size, Own));
  }

  Stream ownStream() override { return Own; }

  bool serve(const abi::Request &Work, Stream In) override {
    Scope Hidden(Tracked);
    ServiceLaunch L(Work);
    void *Arguments[] = {const_cast<abi::Request *>(&Work)};
    return REAL(LaunchKernel)(L.Stub, L.Grid, L.Block, Arguments, 0,
                              static_cast<Queue>(In)) == Success;
  }

  bool synchronize(Stream Which) override {
    Scope Hidden(Tracked);
    return REAL(StreamSynchronize)(static_cast<Queue>(Which)) == Success;
  }

  bool synchronizeDevice() override {
    Scope Hidden(Tracked);
    return REAL(DeviceSynchronize)() == Success;
  }

  uint64_t symbolAddress(const void *Key) override {
    Scope Hidden(Tracked);
    void *Address = nullptr;
    return REAL_AS(GetSymbolAddress, (void **, const void *))(&Address, Key) ==
                   Success
               ? reinterpret_cast<uint64_t>(Address)
               : 0;
  }

  uint64_t mappedAddress(const void *Host) override {
    return reinterpret_cast<uint64_t>(attributes(Host).devicePointer);
  }

  bool isDeviceMemory(const void *Pointer) override {
    return api::isDeviceMemory(attributes(Pointer));
  }

  bool isCapturing(Stream Which) override {
    return api::isCapturing(static_cast<Queue>(Which));
  }

  std::set<std::string>
  closedCode(const std::set<std::string> &Summarized) override {
    return findClosedCode(Summarized);
  }

private:
  bool complete(Status Submitted) const {
    return Submitted == Success && REAL(StreamSynchronize)(Own) == Success;
  }

  PointerAttributes attributes(const void *Pointer) const {
    Scope Hidden(Tracked);
    PointerAttributes Result{};
    return REAL(PointerGetAttributes)(&Result, Pointer) == Success
               ? Result
               : PointerAttributes{};
  }

  std::atomic<int> Tracked = NoDevice;
  int Processors = 0;
  Queue Own = nullptr;
};

} // namespace

ServiceLaunch::ServiceLaunch(const abi::Request &Work) {
  constexpr uint64_t MaxThreads = 256, BlocksPerProcessor = 8;
  static const void *const Service = registerService();
  uint64_t Wanted =
      Work.Op == abi::Request::Spread
          ? Work.Rows * Work.Layers * (abi::hasLongLines(Work) ? MaxThreads : 1)
          : (abi::wordsFor(Work.Width) + 1) * Work.Rows;
  Stub = Service;
  Block.x = std::clamp<uint64_t>(Wanted, 1, MaxThreads);
  Grid.x = std::clamp<uint64_t>((Wanted + Block.x - 1) / Block.x, 1,
                                vendorDriver().processorCount() *
                                    BlocksPerProcessor);
}

} // namespace gputaint::api

gputaint::Driver &gputaint::vendorDriver() {
  static auto *const Instance = new api::VendorDriver;
  return *Instance;
}
