//===- VendorApi.cpp - The runtime's own calls to the vendor --------------===//
//
// This implements runtime/host/VendorApi.h with the real functions. Each
// function that may wait asserts that the runtime's lock is not held.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/VendorApi.h"
#include "runtime/api/Arrays.h"
#include "runtime/api/ClosedCode.h"
#include "runtime/api/Contexts.h"
#include "runtime/api/Mappings.h"
#include "runtime/api/Service.h"
#include "runtime/api/StackLimit.h"
#include "runtime/api/Waits.h"

#include <algorithm>
#include <cassert>

namespace gputaint::api {

namespace {

void *pointer(uint64_t Address) { return reinterpret_cast<void *>(Address); }

void assertMayWait() {
  assert(!Session::isHeld() && "the runtime must not wait with its lock held");
}

class RealVendorApi final : public VendorApi {
public:
  int current() override { return currentContext(); }
  Role open(int Context, bool SharesMap) override {
    assertMayWait();
    return All.open(Context, SharesMap);
  }
  void growStacks(int Context) override {
    assertMayWait();
    api::growStacks(Context);
  }

  void releaseDiscarded(int Context) override {
    assertMayWait();
    for (uint64_t Address : All.takeDiscarded(Context)) {
      HiddenCallScope Hidden(Context);
      (void)REAL(Free)(pointer(Address));
    }
  }

  /// The program may queue a copy in a stream of any device, but a kernel can
  /// only be launched in a stream of the current one. So if that fails, this
  /// tries the other members.
  bool serve(const abi::Request &Work, Stream In) override {
    assertMayWait();
    return launchService(Work, HiddenCallScope::Current, In) ||
           std::ranges::any_of(All.members(),
                               [&](const Contexts::OpenContext &Each) {
                                 return Each.Number != current() &&
                                        launchService(Work, Each.Number, In);
                               });
  }

  bool zeroIn(Stream In, uint64_t To, uint64_t Size) override {
    assertMayWait();
    HiddenCallScope Hidden(HiddenCallScope::Current);
    return REAL(MemsetAsync)(pointer(To), 0, Size,
                             static_cast<VendorStream>(In)) == Success;
  }

  bool synchronize(Stream Which) override {
    assertMayWait();
    HiddenCallScope Hidden(HiddenCallScope::Current);
    return REAL(StreamSynchronize)(static_cast<VendorStream>(Which)) == Success;
  }

  WaitResult synchronizeContext(int Context, bool AsFree) override {
    assertMayWait();
    return api::synchronizeContext(All.find(Context).Number, AsFree);
  }

  uint64_t symbolAddress(const void *Key, int Context) override {
    assertMayWait();
    HiddenCallScope Hidden(Context);
    void *Address = nullptr;
    return REAL_AS(GetSymbolAddress, (void **, const void *))(&Address, Key) ==
                   Success
               ? addressOf(Address)
               : 0;
  }

  bool zeroPhysical(void *Handle, uint64_t Size, int Context) override {
    assertMayWait();
    return api::zeroPhysical(Handle, Size, All.find(Context));
  }
  bool zeroArray(uint64_t Begin) override { return api::zeroArray(Begin); }

  void watchClosedCode() override { api::watchClosedCode(); }
  std::vector<std::pair<std::string, std::string>>
  closedCodeInUse(bool IsFinal) override {
    assertMayWait();
    return api::closedCodeInUse(IsFinal);
  }

  void close(int Context) override {
    All.close(Context);
    forgetStackLimit(Context);
  }

  std::vector<int> members() override {
    std::vector<int> Numbers;
    for (const Contexts::OpenContext &Each : All.members())
      Numbers.push_back(Each.Number);
    return Numbers;
  }
  unsigned processorCount() override {
    return All.find(FirstMember).Processors;
  }

  uint64_t heapSize(int Context) override {
    HiddenCallScope Hidden(All.find(Context).Number);
    size_t Size = 0;
    return REAL(DeviceGetLimit)(&Size, GPU(LimitMallocHeapSize)) == Success
               ? Size
               : 0;
  }

  uint64_t allocate(uint64_t Size, int Context) override {
    HiddenCallScope Hidden(All.find(Context).Number);
    void *Memory = nullptr;
    return REAL_AS(Malloc, (void **, size_t))(&Memory, Size) == Success
               ? addressOf(Memory)
               : 0;
  }

  uint32_t *allocateMappedWords(uint64_t Count) override {
    HiddenCallScope Hidden(All.find(FirstMember).Number);
    void *Memory = nullptr;
    return allocateMapped(&Memory, Count * sizeof(uint32_t)) == Success
               ? static_cast<uint32_t *>(Memory)
               : nullptr;
  }

  void discard(uint64_t Address, int Context) override {
    All.discard(ownerOf(Address, Context).Number, Address);
  }

  void releaseAsync(uint64_t Address, int Context) override {
    Contexts::OpenContext Owner = All.find(Context);
    HiddenCallScope Hidden(Owner.Number);
    (void)REAL(FreeAsync)(pointer(Address), Owner.RuntimeStream);
  }

  bool read(void *To, uint64_t From, uint64_t Size, int Context) override {
    return complete(ownerOf(From, Context), [&](VendorStream In) {
      return REAL(MemcpyAsync)(To, pointer(From), Size, GPU(MemcpyDeviceToHost),
                               In) == Success;
    });
  }

  bool write(uint64_t To, const void *From, uint64_t Size,
             int Context) override {
    return complete(ownerOf(To, Context), [&](VendorStream In) {
      return REAL(MemcpyAsync)(pointer(To), From, Size, GPU(MemcpyHostToDevice),
                               In) == Success;
    });
  }

  bool fill(uint64_t To, uint8_t Byte, uint64_t Size, int Context) override {
    return complete(ownerOf(To, Context), [&](VendorStream In) {
      return REAL(MemsetAsync)(pointer(To), Byte, Size, In) == Success;
    });
  }

  bool serveNow(const abi::Request &Work, int Context) override {
    return complete(All.find(Context), [&](VendorStream In) {
      return launchService(Work, HiddenCallScope::Current, In);
    });
  }

  uint64_t mappedAddress(const void *Host) override {
    return addressOf(attributes(Host).devicePointer);
  }

  bool isDeviceMemory(const void *Pointer) override {
    return api::isDeviceMemory(attributes(Pointer));
  }

  bool isCapturing(Stream Which) override {
    return api::isCapturing(static_cast<VendorStream>(Which));
  }

private:
  static bool launchService(abi::Request Work, int Context, Stream In) {
    ServiceLaunch L(Work);
    void *Arguments[] = {&Work};
    HiddenCallScope Hidden(Context);
    return REAL(LaunchKernel)(L.Stub, L.Grid, L.Block, Arguments, 0,
                              static_cast<VendorStream>(In)) == Success;
  }

  /// Returns the context in which to access \p Address. If there are several
  /// members, they are all primary contexts, so the ordinal of the device that
  /// owns the address is also its context's number.
  Contexts::OpenContext ownerOf(uint64_t Address, int Context) const {
    return All.find(Context == FirstMember && All.members().size() > 1
                        ? attributes(pointer(Address)).device
                        : Context);
  }

  /// Calls \p Submit with the runtime's stream in \p Owner, and waits for it.
  template <typename Fn>
  static bool complete(const Contexts::OpenContext &Owner, Fn Submit) {
    HiddenCallScope Hidden(Owner.Number);
    return Owner.RuntimeStream && Submit(Owner.RuntimeStream) &&
           REAL(StreamSynchronize)(Owner.RuntimeStream) == Success;
  }

  PointerAttributes attributes(const void *Pointer) const {
    HiddenCallScope Hidden(All.find(FirstMember).Number);
    PointerAttributes Result{};
    return REAL(PointerGetAttributes)(&Result, Pointer) == Success
               ? Result
               : PointerAttributes{};
  }

  Contexts &All = Contexts::get();
};

} // namespace

} // namespace gputaint::api

gputaint::VendorApi &gputaint::vendorApi() {
  static auto *const Instance = new api::RealVendorApi;
  return *Instance;
}
