//===- Calls.h - What the tracker is told of each kind of call --*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_CALLS_H
#define GPUTAINT_RUNTIME_API_CALLS_H

#include "runtime/api/Real.h"
#include "runtime/host/Tracker.h"
#include <functional>
#include <utility>

namespace gputaint::api {

/// Takes the outcome of an allocation, and undoes one that cannot be tracked.
Status allocated(Status Error, void **Pointer, size_t Size,
                 Allocation::KindTy Kind = Allocation::Device);
Status allocatedRows(Status Error, void **Pointer, const size_t *Pitch,
                     size_t Rows);

template <typename Fn>
Status release(void *Pointer, std::initializer_list<Allocation::KindTy> Kinds,
               Fn Call) {
  Tracker::get().freeing(Pointer, Kinds);
  return Call();
}

/// A graph's own memory stays unknown.
inline Status allocatedIn(Queue In, Status Error, void **Pointer, size_t Size) {
  return Error != Success || isCapturing(In) ? Error
                                             : allocated(Error, Pointer, Size);
}

template <typename Fn> Status releaseIn(Queue In, void *Pointer, Fn Call) {
  if (!isCapturing(In))
    Tracker::get().freeing(Pointer, {Allocation::Device}, In);
  return Call();
}

/// The parts of a copy or fill. Nothing if an unknown array takes part.
using Transfers = std::optional<std::vector<Transfer>>;
/// With \p InBytes, the columns of an array count bytes and not texels.
Transfers slicesOf(const GPU(Memcpy3DParms) * Copy, bool InBytes = false);

/// These two are for a call that runs now. The first returns whether it has
/// done the call's work itself, to withhold a leak.
bool deliver(const Transfers &Slices, Queue In, bool Blocking);
void transferred(const Transfers &Slices, Queue In, bool Blocking);

/// Does, in the vendor's place, a copy that needs no withholding.
void copyPlainly(const Transfer &T);
/// Like Tracker::deliver(), if the source is an array.
bool deliverFromArray(const Transfer &T);

/// What is captured is followed when its graph is instantiated.
template <typename Fn, typename Describe>
Status transfer(Fn Call, Describe What, Queue In, bool Blocking) {
  auto Slices = [&]() -> Transfers {
    if constexpr (std::is_same_v<decltype(What()), Transfer>)
      return std::vector{What()};
    else
      return What();
  };
  auto Runs = [&] { return Blocking || !isCapturing(In); };
  if (Tracker::get().withholds() && Runs() && deliver(Slices(), In, Blocking))
    return Success;
  Status Error = Call();
  if (Error == Success && Runs())
    transferred(Slices(), In, Blocking);
  return Error;
}

const void *inSymbol(const void *Symbol, size_t Offset);

/// The dynamic shared memory to launch with. It is less if the kernel has no
/// use for it, and tracking has taken its place.
size_t fitShared(const void *Stub, size_t Wanted);
/// Likewise, for a function of a loaded module.
size_t fitSharedOfFunction(void *Function, size_t Wanted);
/// The value to give a kernel's \p Attribute.
int fitAttribute(const void *Kernel, int Attribute, int Wanted);

/// Has \p Given point to a changed copy for the time of \p Call.
template <typename T, typename Change, typename Fn>
Status withChanged(const T *&Given, Change Apply, Fn Call) {
  if (!Given)
    return Call();
  T Copy = *Given;
  Apply(Copy);
  const T *Original = std::exchange(Given, &Copy);
  Status Error = Call();
  Given = Original;
  return Error;
}

inline KernelLaunch describeLaunch(const void *Stub, dim3 Grid, dim3 Block,
                                   void **Arguments) {
  return {
      Stub, {Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}, Arguments};
}
/// Likewise, for the driver API, whose \p Extra may pack the arguments.
KernelLaunch describeLaunch(const void *Function, dim3 Grid, dim3 Block,
                            void **Arguments, void **Extra);

/// \p In must say which default stream a null one stands for.
template <typename Fn>
Status launch(const KernelLaunch &Launch, Queue In, Fn Call) {
  bool Runs = !isCapturing(In);
  Tracker::Ticket Noted = Tracker::get().launching(Launch, In, Runs);
  Status Error = Call();
  if (Runs)
    Tracker::get().launched(Noted, Error == Success);
  return Error;
}

/// For `LaunchKernelExC`.
template <typename Config, typename Fn>
Status launchAsConfigured(const Config *&Given, const void *Stub,
                          void **Arguments, Queue Default, Fn Call) {
  return withChanged(
      Given,
      [&](Config &C) {
        C.dynamicSmemBytes = fitShared(Stub, C.dynamicSmemBytes);
      },
      [&] {
        if (!Given)
          return Call();
        return launch(
            describeLaunch(Stub, Given->gridDim, Given->blockDim, Arguments),
            Given->stream ? Given->stream : Default, Call);
      });
}

/// For a call that waits for the stream \p Which, or else for the device.
template <typename Fn>
Status synchronize(Fn Call, std::optional<Stream> Which = std::nullopt) {
  uint64_t Time = Tracker::get().synchronizing();
  Status Error = Call();
  Tracker::get().synchronized(Error == Success ? Time : 0, Which);
  return Error;
}

/// Takes the outcome of a wait for work that the runtime cannot name.
inline Status synchronized(Status Error) {
  Tracker::get().synchronized(0, std::nullopt);
  return Error;
}

/// \name Mappings.cpp
/// A handle names physical memory.
/// @{
Status mapped(Status Error, void *At, size_t Size, size_t Offset, void *Handle);
void unmapping(void *At, size_t Size);
void releasing(void *Handle);
/// @}

/// Gives \p Exec a copy of \p Graph with the runtime's nodes, through \p Call.
Status instantiate(GPU(GraphExec_t) * Exec, GPU(Graph_t) Graph, bool IsUpdate,
                   const std::function<Status(GPU(Graph_t))> &Call);
/// The node of that copy.
GPU(GraphNode_t) ownNode(GPU(GraphExec_t) Exec, GPU(GraphNode_t) Node);
/// Takes the outcome of a change to \p Exec that taint does not follow.
Status changedUnknown(Status Error, GPU(GraphExec_t) Exec);

} // namespace gputaint::api

#define UNPACK(...) __VA_ARGS__

/// Defines \p Name, its `Async` form, and the per-thread twins of both. \p What
/// holds the leading fields of the Transfer.
#define INTERPOSE_TRANSFER(Name, Params, Args, What)                           \
  INTERPOSE_SLICES(Name, Params, Args, (gputaint::Transfer{UNPACK What}))
#define INTERPOSE_SLICES(Name, Params, Args, What)                             \
  INTERPOSE_TWINS(Name, _ptds, Params, Args,                                   \
                  transfer(Call, [&] { return What; }, Default, true))         \
  INTERPOSE_TWINS(                                                             \
      Name##Async, _ptsz, (UNPACK Params, Queue In), (UNPACK Args, In),        \
      transfer(Call, [&] { return What; }, In ? In : Default, false))

/// A function that changes \p Node of \p Exec.
#define INTERPOSE_NODE(Name, Type, Outcome)                                    \
  INTERPOSE(Name, (GPU(GraphExec_t) Exec, GPU(GraphNode_t) Node, Type Value),  \
            (Exec, ownNode(Exec, Node), Value), Outcome)

#define INTERPOSE_LAUNCH(Name, SharedSize)                                     \
  INTERPOSE_TWINS(Name, _ptsz,                                                 \
                  (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,  \
                   SharedSize Shared, Queue In),                               \
                  (Stub, Grid, Block, Arguments, Shared, In),                  \
                  (Shared = fitShared(Stub, Shared),                           \
                   launch(describeLaunch(Stub, Grid, Block, Arguments),        \
                          In ? In : Default, Call)))

#endif
