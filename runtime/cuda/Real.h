//===- Real.h - Reaches the functions that this library hides ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_CUDA_REAL_H
#define GPUTAINT_RUNTIME_CUDA_REAL_H

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>

// What compilers emit calls to, and the toolkit's public headers leave out.
extern "C" {
void **__cudaRegisterFatBinary(const void *Wrapper);
void __cudaRegisterFatBinaryEnd(void **Handle);
void __cudaUnregisterFatBinary(void **Handle);
void __cudaRegisterFunction(void **Handle, const void *Stub,
                            const char *DeviceFunction, const char *Name,
                            int ThreadLimit, void *Thread, void *Block,
                            void *BlockSize, void *GridSize, void *WarpSize);
void __cudaRegisterVar(void **Handle, const void *Key,
                       const char *DeviceAddress, const char *Name,
                       int External, size_t Size, int Constant, int Global);
}
#pragma GCC visibility pop

#include <type_traits>

namespace gputaint::cuda {

/// The definition in libcudart or the emulator, or null.
void *findReal(const char *Name);

template <typename Fn> struct RealFunction;
template <typename Result, typename... Params>
struct RealFunction<Result(Params...)> {
  void *Address;

  Result operator()(Params... Args) const {
    if (Address)
      return reinterpret_cast<Result (*)(Params...)>(Address)(Args...);
    if constexpr (std::is_same_v<Result, cudaError_t>)
      return cudaErrorNotSupported;
    else
      return Result();
  }
};

/// Says once that the program cannot have run, if \p Error means so.
cudaError_t explainIfNoDevice(cudaError_t Error);

/// Whether work in \p In is being recorded into a graph, and so does not run.
bool isCapturing(cudaStream_t In);

} // namespace gputaint::cuda

#define REAL(Name)                                                             \
  ([] {                                                                        \
    static void *const Address = gputaint::cuda::findReal(#Name);              \
    return gputaint::cuda::RealFunction<decltype(Name)>{Address};              \
  }())

// NOLINTBEGIN(bugprone-macro-parentheses): Args is an argument list.
/// Defines the API function \p Name to return \p Body, in which `Call()` calls
/// the real one, and `Default` is what the null stream stands for.
#define INTERPOSE_AS(Name, DefaultStream, Params, Args, Body)                  \
  extern "C" __attribute__((visibility("default"))) cudaError_t Name Params {  \
    [[maybe_unused]] cudaStream_t Default = DefaultStream;                     \
    auto Call = [&] {                                                          \
      return gputaint::cuda::explainIfNoDevice(REAL(Name) Args);               \
    };                                                                         \
    return Body;                                                               \
  }

// NOLINTEND(bugprone-macro-parentheses)

#define INTERPOSE(Name, Params, Args, Body)                                    \
  INTERPOSE_AS(Name, cudaStreamLegacy, Params, Args, Body)

/// Also defines the twin that `--default-stream per-thread` selects.
#define INTERPOSE_TWINS(Name, Suffix, Params, Args, Body)                      \
  INTERPOSE(Name, Params, Args, Body)                                          \
  INTERPOSE_AS(Name##Suffix, cudaStreamPerThread, Params, Args, Body)

#endif
