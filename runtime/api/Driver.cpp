//===- Driver.cpp - The runtime's own use of the vendor's API -------------===//

#include "runtime/host/Driver.h"

#include "runtime/api/Devices.h"
#include "runtime/api/StackLimit.h"

#include <algorithm>

/// Made by gputaint_embed().
extern "C" const char ServiceFatBinaryBegin[], ServiceBitcodeBegin[];

namespace gputaint::api {

namespace {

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
  int current() override { return currentDevice(); }
  bool open(int Ordinal, bool SharesMap) override {
    return All.open(Ordinal, SharesMap);
  }
  void close(int Ordinal) override {
    All.close(Ordinal);
    forgetStackLimit(Ordinal);
  }
  std::vector<int> opened() override { return All.opened(); }
  unsigned processorCount() override { return All.first().Processors; }

  uint64_t heapSize() override {
    Scope Hidden(All.first().Ordinal);
    size_t Size = 0;
    return REAL(DeviceGetLimit)(&Size, GPU(LimitMallocHeapSize)) == Success
               ? Size
               : 0;
  }

  void growStacks(int Ordinal) override { api::growStacks(Ordinal); }

  uint64_t allocate(uint64_t Size, int Ordinal) override {
    Scope Hidden(Ordinal == First ? All.first().Ordinal : Ordinal);
    void *Memory = nullptr;
    return REAL_AS(Malloc, (void **, size_t))(&Memory, Size) == Success
               ? reinterpret_cast<uint64_t>(Memory)
               : 0;
  }

  uint32_t *allocateMappedWords(uint64_t Count) override {
    Scope Hidden(All.first().Ordinal);
    void *Memory = nullptr;
    return allocateMapped(&Memory, Count * sizeof(uint32_t)) == Success
               ? static_cast<uint32_t *>(Memory)
               : nullptr;
  }

  void release(uint64_t Address) override {
    Scope Hidden(All.first().Ordinal);
    (void)REAL(Free)(pointer(Address));
  }

  bool read(void *To, uint64_t From, uint64_t Size) override {
    return complete(From, [&](Queue In) {
      return REAL(MemcpyAsync)(To, pointer(From), Size, GPU(MemcpyDeviceToHost),
                               In);
    });
  }

  bool write(uint64_t To, const void *From, uint64_t Size) override {
    return complete(To, [&](Queue In) {
      return REAL(MemcpyAsync)(pointer(To), From, Size, GPU(MemcpyHostToDevice),
                               In);
    });
  }

  bool fill(uint64_t To, uint8_t Byte, uint64_t Size) override {
    return complete(To, [&](Queue In) {
      return REAL(MemsetAsync)(pointer(To), Byte, Size, In);
    });
  }

  bool zeroArray(uint64_t Begin) override { return api::zeroArray(Begin); }

  Stream ownStream(uint64_t Near) override { return ownerOf(Near).Own; }

  /// A copy may go in the stream of any device, and a launch may not.
  bool serve(const abi::Request &Work, Stream In) override {
    ServiceLaunch L(Work);
    void *Arguments[] = {const_cast<abi::Request *>(&Work)};
    auto LaunchOn = [&](int Ordinal) {
      Scope Hidden(Ordinal);
      return REAL(LaunchKernel)(L.Stub, L.Grid, L.Block, Arguments, 0,
                                static_cast<Queue>(In)) == Success;
    };
    return LaunchOn(All.likelyOwner(In)) ||
           (All.areSeveral() && std::ranges::any_of(All.opened(), LaunchOn));
  }

  bool synchronize(Stream Which) override {
    Scope Hidden(All.likelyOwner(Which));
    return REAL(StreamSynchronize)(static_cast<Queue>(Which)) == Success;
  }

  bool synchronizeDevices() override {
    return std::ranges::count_if(All.opened(), [](int Ordinal) {
             Scope Hidden(Ordinal);
             return REAL(DeviceSynchronize)() != Success;
           }) == 0;
  }

  uint64_t symbolAddress(const void *Key, int Ordinal) override {
    Scope Hidden(Ordinal);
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
  Devices::Open ownerOf(uint64_t Address) const {
    return All.areSeveral() && Address
               ? All.find(attributes(pointer(Address)).device)
               : All.first();
  }

  template <typename Fn> bool complete(uint64_t Address, Fn Submit) const {
    Devices::Open Owner = ownerOf(Address);
    Scope Hidden(Owner.Ordinal);
    return Submit(Owner.Own) == Success &&
           REAL(StreamSynchronize)(Owner.Own) == Success;
  }

  PointerAttributes attributes(const void *Pointer) const {
    Scope Hidden(All.first().Ordinal);
    PointerAttributes Result{};
    return REAL(PointerGetAttributes)(&Result, Pointer) == Success
               ? Result
               : PointerAttributes{};
  }

  Devices &All = Devices::get();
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
