//===- Real.h - Reaches the functions that this library hides ---*- C++ -*-===//
//
// The files of this folder are compiled once for each vendor, and hold the
// calls that both have. runtime/cuda and runtime/hip add the rest.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_REAL_H
#define GPUTAINT_RUNTIME_API_REAL_H

#include GPUTAINT_VENDOR_HEADER

#include "common/abi/Module.h"
#include "common/abi/Service.h"

#include <set>
#include <string>
#include <type_traits>

#pragma GCC visibility push(default)
// What compilers emit calls to, and the vendors' public headers leave out.
extern "C" {
void **GPU_PRIVATE(RegisterFatBinary)(const void *Wrapper);
void GPU_PRIVATE(RegisterFatBinaryEnd)(void **Handle);
void GPU_PRIVATE(UnregisterFatBinary)(void **Handle);
void GPU_PRIVATE(RegisterFunction)(void **Handle, const void *Stub,
                                   const char *DeviceFunction, const char *Name,
                                   int ThreadLimit, void *Thread, void *Block,
                                   void *BlockSize, void *GridSize,
                                   void *WarpSize);
void GPU_PRIVATE(RegisterVar)(void **Handle, const void *Key,
                              const char *DeviceAddress, const char *Name,
                              int External, size_t Size, int Constant,
                              int Global);
}
#pragma GCC visibility pop

namespace gputaint::api {

using Status = GPU(Error_t);
using Queue = GPU(Stream_t);
constexpr Status Success = GPU(Success);

/// The definition in the vendor's libraries or the emulator, or null.
void *findReal(const char *Name);

template <typename Fn> struct RealFunction;
template <typename Result, typename... Params>
struct RealFunction<Result(Params...)> {
  void *Address;

  Result operator()(Params... Args) const {
    if (Address)
      return reinterpret_cast<Result (*)(Params...)>(Address)(Args...);
    if constexpr (std::is_same_v<Result, Status>)
      return GPU(ErrorNotSupported);
    else
      return Result();
  }
};

/// Takes the outcome of a call by the program. Says once that the program
/// cannot have run, if \p Error means so.
Status programCalled(Status Error);

/// Whether work in \p In is being recorded into a graph, and so does not run.
bool isCapturing(Queue In);

/// Keeps the calls that are made in its lifetime out of the program's last
/// error.
class KeepLastError {
public:
  KeepLastError();
  KeepLastError(const KeepLastError &) = delete;
  KeepLastError &operator=(const KeepLastError &) = delete;
  ~KeepLastError();

private:
  Status Before;
};

/// Makes \p Error the calling thread's last.
void setLastError(Status Error);

/// How the runtime's kernel is launched for a request.
struct ServiceLaunch {
  explicit ServiceLaunch(const abi::Request &Work);

  const void *Stub;
  dim3 Grid, Block;
};

/// See Driver::closedCode().
std::set<std::string> findClosedCode(const std::set<std::string> &Summarized);
/// The definition in any loaded library other than this one, or null.
void *findElsewhere(const char *Name);

/// Puts the ranges that stand for its arrays in their place, if it can.
bool resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes);
/// See Driver::zeroArray().
bool zeroArray(uint64_t Begin);

/// \name Defined for each vendor
/// @{
Status allocateMapped(void **Out, size_t Size);
Status freePinned(void *Pointer);
/// @}

} // namespace gputaint::api

#define GPUTAINT_QUOTE(Name) #Name
#define GPUTAINT_QUOTED(Name) GPUTAINT_QUOTE(Name)
#define GPUTAINT_OWN(Symbol) gputaintOwn##Symbol

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and argument lists.
#define REAL_SYMBOL(Symbol, ...)                                               \
  ([] {                                                                        \
    static void *const Address =                                               \
        gputaint::api::findReal(GPUTAINT_QUOTED(Symbol));                      \
    return gputaint::api::RealFunction<__VA_ARGS__>{Address};                  \
  }())

/// The function `cuda` or `hip` and then \p Name. If the header overloads it,
/// REAL_AS picks one by its parameters.
#define REAL(Name) REAL_SYMBOL(GPU(Name), decltype(GPU(Name)))
#define REAL_PRIVATE(Name)                                                     \
  REAL_SYMBOL(GPU_PRIVATE(Name), decltype(GPU_PRIVATE(Name)))
#define REAL_AS(Name, Params)                                                  \
  REAL_SYMBOL(                                                                 \
      GPU(Name),                                                               \
      std::remove_pointer_t<                                                   \
          decltype(static_cast<gputaint::api::Status(*) Params>(GPU(Name)))>)

#define GPUTAINT_EXPORT extern "C" __attribute__((visibility("default")))

/// Defines the API function \p Symbol to return \p Body, in which `Call()`
/// calls the real one, and `Default` is what the null stream stands for.
#define INTERPOSE_SYMBOL(Symbol, DefaultStream, Params, Args, Body)            \
  INTERPOSE_AS(Symbol, Symbol, DefaultStream, Params, Args, Body)
/// Likewise, whatever types the headers give it, if they have it at all.
#define INTERPOSE_UNTYPED(Symbol, DefaultStream, Params, Args, Body)           \
  GPUTAINT_EXPORT gputaint::api::Status GPUTAINT_OWN(Symbol)                   \
  Params asm(GPUTAINT_QUOTED(Symbol));                                         \
  INTERPOSE_AS(GPUTAINT_OWN(Symbol), Symbol, DefaultStream, Params, Args, Body)
#define INTERPOSE_AS(Function, Symbol, DefaultStream, Params, Args, Body)      \
  GPUTAINT_EXPORT gputaint::api::Status Function Params {                      \
    [[maybe_unused]] gputaint::api::Queue Default = DefaultStream;             \
    auto Call = [&] {                                                          \
      return gputaint::api::programCalled(                                     \
          REAL_SYMBOL(Symbol, gputaint::api::Status Params) Args);             \
    };                                                                         \
    return Body;                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define INTERPOSE(Name, Params, Args, Body)                                    \
  INTERPOSE_SYMBOL(GPU(Name), gputaint::api::legacyStream(), Params, Args, Body)

/// Also defines the twin for per-thread default streams. \p Suffix is CUDA's.
#define INTERPOSE_TWINS(Name, Suffix, Params, Args, Body)                      \
  INTERPOSE(Name, Params, Args, Body)                                          \
  INTERPOSE_SYMBOL(GPU_TWIN(Name, Suffix), GPU(StreamPerThread), Params, Args, \
                   Body)

#endif
