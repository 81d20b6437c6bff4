//===- Driver.cpp - The runtime's own use of CUDA -------------------------===//

#include "runtime/host/Driver.h"

#include "runtime/cuda/Real.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <link.h>
#include <string_view>

/// Made by gputaint_embed().
extern "C" const char ServiceFatBinaryBegin[], ServiceBitcodeBegin[];

namespace gputaint::cuda {

namespace {

constexpr int NoDevice = -1;

/// These reach the driver directly, through a private copy of libcudart.
constexpr std::string_view ClosedLibraries[] = {
    "libcublas",   "libcudnn",    "libcufft",    "libcufile", "libcurand",
    "libcusolver", "libcusparse", "libcutensor", "libnccl",   "libnpp",
    "libnvinfer",  "libnvjpeg",   "libnvshmem"};

/// Hides the runtime's calls from the program: they act on the tracked device,
/// are allowed during a graph capture, and leave no last error behind.
class Scope {
public:
  explicit Scope(int Tracked)
      : HadError(REAL(cudaPeekAtLastError)() != cudaSuccess) {
    REAL(cudaThreadExchangeStreamCaptureMode)(&Mode);
    if (Tracked != NoDevice && REAL(cudaGetDevice)(&Former) == cudaSuccess &&
        Former != Tracked)
      REAL(cudaSetDevice)(Tracked);
    else
      Former = NoDevice;
  }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;

  ~Scope() {
    if (Former != NoDevice)
      REAL(cudaSetDevice)(Former);
    REAL(cudaThreadExchangeStreamCaptureMode)(&Mode);
    if (!HadError)
      REAL(cudaGetLastError)();
  }

private:
  bool HadError;
  int Former = NoDevice;
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeRelaxed;
};

void *pointer(uint64_t Address) { return reinterpret_cast<void *>(Address); }

/// Returns the key by which the service kernel is launched.
const void *registerService() {
  static const struct {
    uint32_t Magic = 0x466243b1, Version = 1;
    const void *Data = findReal("gputaintEmulatorVersion")
                           ? ServiceBitcodeBegin
                           : ServiceFatBinaryBegin;
    const void *Unused = nullptr;
  } Wrapper{};
  void **Handle = REAL(__cudaRegisterFatBinary)(&Wrapper);
  REAL(__cudaRegisterFunction)(Handle, &Wrapper, abi::ServiceKernelSymbol,
                               abi::ServiceKernelSymbol, -1, nullptr, nullptr,
                               nullptr, nullptr, nullptr);
  REAL(__cudaRegisterFatBinaryEnd)(Handle);
  return &Wrapper;
}

class CudaDriver final : public Driver {
public:
  bool open() override {
    Scope Hidden(NoDevice);
    int Current = 0;
    if (REAL(cudaGetDevice)(&Current) != cudaSuccess ||
        REAL(cudaDeviceGetAttribute)(&Processors,
                                     cudaDevAttrMultiProcessorCount,
                                     Current) != cudaSuccess ||
        REAL(cudaStreamCreateWithFlags)(&Own, cudaStreamNonBlocking) !=
            cudaSuccess)
      return false;
    Tracked = Current;
    return true;
  }

  void close() override { Tracked = NoDevice; }

  bool isTrackedDeviceCurrent() override {
    int Current = 0;
    return Tracked == NoDevice ||
           (REAL(cudaGetDevice)(&Current) == cudaSuccess && Current == Tracked);
  }

  unsigned processorCount() override { return Processors; }

  uint64_t allocate(uint64_t Size) override {
    Scope Hidden(Tracked);
    void *Memory = nullptr;
    return REAL(cudaMalloc)(&Memory, Size) == cudaSuccess
               ? reinterpret_cast<uint64_t>(Memory)
               : 0;
  }

  uint32_t *allocateMappedWord() override {
    Scope Hidden(Tracked);
    void *Memory = nullptr;
    return REAL(cudaHostAlloc)(&Memory, sizeof(uint32_t),
                               cudaHostAllocMapped) == cudaSuccess
               ? static_cast<uint32_t *>(Memory)
               : nullptr;
  }

  void release(uint64_t Address) override {
    Scope Hidden(Tracked);
    REAL(cudaFree)(pointer(Address));
  }

  bool read(void *To, uint64_t From, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(cudaMemcpyAsync)(To, pointer(From), Size,
                                          cudaMemcpyDeviceToHost, Own));
  }

  bool write(uint64_t To, const void *From, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(cudaMemcpyAsync)(pointer(To), From, Size,
                                          cudaMemcpyHostToDevice, Own));
  }

  bool fill(uint64_t To, uint8_t Byte, uint64_t Size) override {
    Scope Hidden(Tracked);
    return complete(REAL(cudaMemsetAsync)(pointer(To), Byte, Size, Own));
  }

  Stream ownStream() override { return Own; }

  bool serve(const abi::Request &Work, Stream In) override {
    constexpr uint64_t MaxThreads = 256, BlocksPerProcessor = 8;
    Scope Hidden(Tracked);
    static const void *const Service = registerService();
    uint64_t Words = (abi::wordsFor(Work.Width) + 1) * Work.Rows;
    uint64_t Threads = std::min(Words, MaxThreads);
    uint64_t Blocks = std::min((Words + Threads - 1) / Threads,
                               Processors * BlocksPerProcessor);
    void *Arguments[] = {const_cast<abi::Request *>(&Work)};
    return REAL(cudaLaunchKernel)(Service, dim3(Blocks), dim3(Threads),
                                  Arguments, 0,
                                  static_cast<cudaStream_t>(In)) == cudaSuccess;
  }

  bool synchronize(Stream Which) override {
    Scope Hidden(Tracked);
    return REAL(cudaStreamSynchronize)(static_cast<cudaStream_t>(Which)) ==
           cudaSuccess;
  }

  bool synchronizeDevice() override {
    Scope Hidden(Tracked);
    return REAL(cudaDeviceSynchronize)() == cudaSuccess;
  }

  uint64_t symbolAddress(const void *Key) override {
    Scope Hidden(Tracked);
    void *Address = nullptr;
    return REAL(cudaGetSymbolAddress)(&Address, Key) == cudaSuccess
               ? reinterpret_cast<uint64_t>(Address)
               : 0;
  }

  uint64_t mappedAddress(const void *Host) override {
    return reinterpret_cast<uint64_t>(attributes(Host).devicePointer);
  }

  bool isDeviceMemory(const void *Pointer) override {
    cudaMemoryType Type = attributes(Pointer).type;
    return Type == cudaMemoryTypeDevice || Type == cudaMemoryTypeManaged;
  }

  std::vector<std::string> closedLibraries() override {
    std::vector<std::string> Found;
    if (LinksDriverApi)
      Found.emplace_back("libcuda.so");
    dl_iterate_phdr(
        [](dl_phdr_info *Info, size_t, void *List) {
          std::string_view Name = Info->dlpi_name;
          Name.remove_prefix(Name.rfind('/') + 1);
          if (std::ranges::any_of(ClosedLibraries, [&](auto Known) {
                return Name.starts_with(Known);
              }))
            static_cast<std::vector<std::string> *>(List)->emplace_back(Name);
          return 0;
        },
        &Found);
    return Found;
  }

private:
  bool complete(cudaError_t Submitted) const {
    return Submitted == cudaSuccess &&
           REAL(cudaStreamSynchronize)(Own) == cudaSuccess;
  }

  cudaPointerAttributes attributes(const void *Pointer) const {
    Scope Hidden(Tracked);
    cudaPointerAttributes Result{};
    return REAL(cudaPointerGetAttributes)(&Result, Pointer) == cudaSuccess
               ? Result
               : cudaPointerAttributes{};
  }

  std::atomic<int> Tracked = NoDevice;
  int Processors = 0;
  cudaStream_t Own = nullptr;
  /// Taken at start-up, before libcudart loads the driver for itself.
  const bool LinksDriverApi = dlsym(RTLD_DEFAULT, "cuInit") != nullptr;
};

} // namespace

} // namespace gputaint::cuda

gputaint::Driver &gputaint::vendorDriver() {
  static auto *const Instance = new cuda::CudaDriver;
  return *Instance;
}
