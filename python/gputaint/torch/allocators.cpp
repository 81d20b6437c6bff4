//===- allocators.cpp - Erases the memory of PyTorch's tensors ------------===//
//
// gputaint.torch.install() compiles this file against the PyTorch that is
// installed, as PyTorch does an extension. PYTORCH_CUDA_MAJOR is defined if
// that PyTorch caches GPU memory.
//
//===----------------------------------------------------------------------===//

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>

namespace {

/// Allocates as PyTorch's own CPU allocator does, and zeroes each block before
/// it frees it. The CPU's stores are not tracked, so it zeroes every byte. Some
/// of PyTorch frees a block by its address alone, so a header holds the size.
class ErasingAllocator final : public c10::Allocator {
public:
  c10::DataPtr allocate(size_t Size) override {
    char *Data = nullptr;
    if (Size != 0) {
      char *Header = static_cast<char *>(c10::alloc_cpu(HeaderBytes + Size));
      std::memcpy(Header, &Size, sizeof Size);
      Data = Header + HeaderBytes;
    }
    return {Data, Data, release, c10::Device(c10::DeviceType::CPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void *To, const void *From, size_t Size) const override {
    default_copy_data(To, From, Size);
  }

private:
  static constexpr size_t HeaderBytes = c10::gAlignment;

  static void release(void *Data) {
    if (!Data)
      return;
    char *Header = static_cast<char *>(Data) - HeaderBytes;
    size_t Size = 0;
    std::memcpy(&Size, Header, sizeof Size);
    explicit_bzero(Data, Size);
    c10::free_cpu(Header);
  }
};

} // namespace

extern "C" void gputaintEraseCpuTensors() {
  // Tensors may be freed after the static destructors have run.
  static auto *const Allocator = new ErasingAllocator;
  c10::SetCPUAllocator(Allocator, /*priority=*/1);
}

#ifdef PYTORCH_CUDA_MAJOR

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <gputaint.h>

#include <cstdio>
#include <mutex>
#include <vector>

static_assert(CUDART_VERSION / 1000 == PYTORCH_CUDA_MAJOR,
              "the CUDA toolkit has another major version than PyTorch's; name "
              "the right one with `gputaint run --cuda-path=DIR`");

namespace {

using c10::cuda::CUDACachingAllocator::TraceEntry;

/// Tells the runtime of each block that the caching allocator hands out or
/// takes back, so that it is a part of a pool; see docs/pools.md.
class BlockWatcher {
public:
  void notice(const TraceEntry &Event) {
    if (Event.action_ != TraceEntry::ALLOC &&
        Event.action_ != TraceEntry::FREE_COMPLETED)
      return;
    Block Changed{reinterpret_cast<void *>(Event.addr_), Event.stream_,
                  Event.device_};
    std::scoped_lock Lock(Mutex);
    for (const Block &Each : std::exchange(Postponed, {}))
      giveBackOutsideCapture(Each);
    if (Event.action_ == TraceEntry::ALLOC)
      warnUnless(gputaint_pool_take(Changed.Address, Event.size_, "a tensor"));
    else if (Event.mempool_ == c10::MempoolId_t())
      giveBackOutsideCapture(Changed);
    else
      giveBack(Changed);
  }

private:
  struct Block {
    void *Address;
    cudaStream_t Stream;
    c10::DeviceIndex Device;
  };

  static void warnUnless(int Status) {
    // The runtime is inactive once it has erased everything at exit.
    if (Status != GPUTAINT_OK && Status != GPUTAINT_INACTIVE)
      std::fprintf(stderr,
                   "gputaint: warning: a tensor may not be erased: %s\n",
                   gputaint_error_string(Status));
  }

  static void giveBack(const Block &Freed) {
    c10::cuda::CUDAGuard OnDevice(Freed.Device);
    warnUnless(gputaint_pool_return(Freed.Address, Freed.Stream));
  }

  /// A return in a stream that is being captured erases at each launch of the
  /// graph. That is right for the graph's private pool, but any other block
  /// will belong to a new tensor by then. So its return waits. Until the
  /// capture ends, the stream allocates only from the private pool.
  void giveBackOutsideCapture(const Block &Freed) {
    cudaStreamCaptureStatus Capture = cudaStreamCaptureStatusNone;
    if (Freed.Stream)
      cudaStreamIsCapturing(Freed.Stream, &Capture);
    if (Capture == cudaStreamCaptureStatusNone)
      giveBack(Freed);
    else
      Postponed.push_back(Freed);
  }

  std::mutex Mutex;
  std::vector<Block> Postponed;
};

} // namespace

extern "C" void gputaintWatchGpuAllocator() {
  c10::cuda::CUDACachingAllocator::attachAllocatorTraceTracker(
      [Watcher = new BlockWatcher](const TraceEntry &Event) {
        Watcher->notice(Event);
      });
}

#endif
