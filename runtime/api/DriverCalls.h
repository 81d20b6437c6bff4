//===- DriverCalls.h - Calls in the style of the driver API -----*- C++ -*-===//
//
// The runtime's own calls go through the runtime API, which uses whatever
// context is current. Handles and device addresses are passed like pointers,
// and the errors that matter here have the same numbers in both APIs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_DRIVERCALLS_H
#define GPUTAINT_RUNTIME_API_DRIVERCALLS_H

#include "common/DriverCopies.h"
#include "runtime/api/Arrays.h"

namespace gputaint::api {

/// See fromDriverCopy().
template <typename Described, typename Type>
Transfers slicesOf(const Described *Given, Type Host, Type Array) {
  if (!Given)
    return std::nullopt;
  GPU(Memcpy3DParms) Copy = fromDriverCopy(*Given, Host, Array);
  return slicesOf(&Copy, true);
}

} // namespace gputaint::api

#define DRIVER(Symbol, Params, Args, Body)                                     \
  INTERPOSE_UNTYPED(Symbol, legacyStream(), Params, Args, Body)
#define DRIVER_JOIN(Symbol, Suffix) Symbol##Suffix
#define DRIVER_TWINS(Symbol, Suffix, Params, Args, Body)                       \
  DRIVER(Symbol, Params, Args, Body)                                           \
  GPU_DRIVER_TWIN(INTERPOSE_UNTYPED(DRIVER_JOIN(Symbol, Suffix),               \
                                    GPU(StreamPerThread), Params, Args, Body))

/// A copy or fill with no stream. \p What is a Transfer, or Transfers.
#define DRIVER_BLOCKING(Symbol, Params, Args, What)                            \
  DRIVER_TWINS(Symbol, _ptds, Params, Args,                                    \
               transfer(Call, [&] { return What; }, Default, true))
#define DRIVER_SLICES(Symbol, AsyncSymbol, Params, Args, What)                 \
  DRIVER_BLOCKING(Symbol, Params, Args, What)                                  \
  DRIVER_TWINS(AsyncSymbol, _ptsz, (UNPACK Params, Queue In),                  \
               (UNPACK Args, In),                                              \
               transfer(Call, [&] { return What; }, In ? In : Default, false))

#define DRIVER_SHAPE                                                           \
  unsigned GridX, unsigned GridY, unsigned GridZ, unsigned BlockX,             \
      unsigned BlockY, unsigned BlockZ
/// \p Params follow the stream. \p Described is the gputaint::KernelLaunch.
#define DRIVER_LAUNCH_AS(Symbol, SharedSize, Params, Args, Described)          \
  DRIVER_TWINS(Symbol, _ptsz,                                                  \
               (void *Function, DRIVER_SHAPE, SharedSize Shared, Queue In,     \
                UNPACK Params),                                                \
               (Function, GridX, GridY, GridZ, BlockX, BlockY, BlockZ,         \
                fitSharedOfFunction(Function, Shared), In, UNPACK Args),       \
               launch(Described, In ? In : Default, Call))
/// \p Args are the arguments, and perhaps the extra ones.
#define DRIVER_LAUNCH(Symbol, SharedSize, Params, Args)                        \
  DRIVER_LAUNCH_AS(Symbol, SharedSize, Params, Args,                           \
                   describeLaunch(Function, dim3(GridX, GridY, GridZ),         \
                                  dim3(BlockX, BlockY, BlockZ), UNPACK Args))

#endif
