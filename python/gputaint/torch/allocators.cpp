//===- allocators.cpp - Erases the memory of PyTorch's tensors ------------===//
//
// gputaint.torch.install() compiles this file against the PyTorch that is
// installed, as PyTorch does an extension. PYTORCH_CUDA_MAJOR is defined if
// that PyTorch caches GPU memory.
//
//===----------------------------------------------------------------------===//

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>
#include <malloc.h>

namespace {

/// Allocates as PyTorch's own CPU allocator does, and zeroes each block before
/// it frees it. The CPU's stores are not tracked, so it zeroes every byte.
class ErasingAllocator final : public c10::Allocator {
public:
  c10::DataPtr allocate(size_t Size) override {
    void *Data = c10::alloc_cpu(Size);
    return {Data, Data, release, c10::Device(c10::DeviceType::CPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void *To, const void *From, size_t Size) const override {
    default_copy_data(To, From, Size);
  }

private:
  /// On x86-64 Linux, PyTorch takes its blocks from the C library.
  static void release(void *Data) {
    if (Data)
      explicit_bzero(Data, malloc_usable_size(Data));
    c10::free_cpu(Data);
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

#include <map>
#include <mutex>
#include <vector>

static_assert(CUDART_VERSION / 1000 == PYTORCH_CUDA_MAJOR,
              "the CUDA toolkit has another major version than PyTorch's; name "
              "the right one with `gputaint run --cuda-path=DIR`");

/// The runtime defines this, in runtime/host/PythonPackage.cpp.
extern "C" void __gputaint_fail(const char *Reason);

namespace {

using c10::cuda::CUDACachingAllocator::TraceEntry;

/// Tells the runtime of each block that the caching allocator hands out or
/// takes back, so that it is a part of a pool; see docs/pools.md.
///
/// A return in a stream that is being captured erases the block at each launch
/// of the graph. That is right only for a block that the same capture has
/// allocated, since any other may belong to a new tensor by then. The return of
/// such a block is postponed until the capture has ended.
class BlockWatcher {
public:
  void notice(const TraceEntry &Event) {
    std::scoped_lock Lock(Mutex);
    bool IsNew = Event.action_ == TraceEntry::ALLOC;
    Block Changed{Event.addr_, Event.size_, Event.stream_, Event.device_};
    for (const Block &Each : std::exchange(Postponed, {}))
      if (!captureIn(Each.Stream) || (IsNew && Each.overlaps(Changed)))
        giveBack(Each);
      else
        Postponed.push_back(Each);

    if (IsNew) {
      if (CaptureId Capture = captureIn(Changed.Stream))
        MadeInCapture[Changed.Address] = Capture;
      check(gputaint_pool_take(Changed.start(), Changed.Size, "a tensor"));
    } else if (Event.action_ == TraceEntry::FREE_COMPLETED) {
      auto Made = MadeInCapture.extract(Changed.Address);
      CaptureId Capture = captureIn(Changed.Stream);
      if (!Capture || (Made && Made.mapped() == Capture))
        giveBack(Changed);
      else
        Postponed.push_back(Changed);
    }
  }

private:
  struct Block {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives a number.
    void *start() const { return reinterpret_cast<void *>(Address); }
    bool overlaps(const Block &Other) const {
      return Address < Other.Address + Other.Size &&
             Other.Address < Address + Size;
    }

    size_t Address, Size;
    cudaStream_t Stream;
    c10::DeviceIndex Device;
  };
  using CaptureId = unsigned long long;

  /// Returns a number for the capture that is under way in \p Stream, or 0 if
  /// there is none. The default stream cannot be captured.
  static CaptureId captureIn(cudaStream_t Stream) {
    cudaStreamCaptureStatus Status = cudaStreamCaptureStatusNone;
    CaptureId Id = 0;
    if (Stream)
      cudaStreamGetCaptureInfo(Stream, &Status, &Id);
    return Status == cudaStreamCaptureStatusNone ? 0 : Id + 1;
  }

  static void check(int Status) {
    // The runtime is inactive once it has erased everything at exit.
    if (Status != GPUTAINT_OK && Status != GPUTAINT_INACTIVE)
      __gputaint_fail((std::string("a tensor's memory is not followed, and may "
                                   "not be erased: ") +
                       gputaint_error_string(Status))
                          .c_str());
  }

  static void giveBack(const Block &Freed) {
    c10::cuda::CUDAGuard OnDevice(Freed.Device);
    check(gputaint_pool_return(Freed.start(), Freed.Stream));
  }

  std::mutex Mutex;
  std::vector<Block> Postponed;
  /// The capture in which each live block was allocated, by its address.
  std::map<size_t, CaptureId> MadeInCapture;
};

} // namespace

extern "C" void gputaintWatchGpuAllocator() {
  c10::cuda::CUDACachingAllocator::attachAllocatorTraceTracker(
      [Watcher = new BlockWatcher](const TraceEntry &Event) {
        Watcher->notice(Event);
      });
}

#endif
