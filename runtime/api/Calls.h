//===- Calls.h - What the tracker is told of each kind of call --*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_CALLS_H
#define GPUTAINT_RUNTIME_API_CALLS_H

#include "runtime/api/Real.h"
#include "runtime/host/Tracker.h"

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

/// What a graph copies is reported as untracked when the graph is launched.
template <typename Fn, typename Describe>
Status transfer(Fn Call, Describe What, Queue In, bool Blocking) {
  auto Described = [&] {
    Transfer T = What();
    T.In = In;
    T.Blocking = Blocking;
    return T;
  };
  auto Runs = [&] { return Blocking || !isCapturing(In); };
  if (Tracker::get().withholds() && Runs() &&
      Tracker::get().deliver(Described()))
    return Success;
  Status Error = Call();
  if (Error == Success && Runs())
    Tracker::get().transferred(Described());
  return Error;
}

template <typename Fn> Status launch(const void *Stub, Queue In, Fn Call) {
  Tracker::get().launching(Stub);
  Status Error = Call();
  if (Error == Success)
    Tracker::get().launched(Stub, In);
  return Error;
}

inline Status synchronized(Status Error) {
  Tracker::get().synchronized();
  return Error;
}

} // namespace gputaint::api

#define UNPACK(...) __VA_ARGS__

/// Defines \p Name, its `Async` form, and the per-thread twins of both. \p What
/// holds the leading fields of the Transfer.
#define INTERPOSE_TRANSFER(Name, Params, Args, What)                           \
  INTERPOSE_TWINS(Name, _ptds, Params, Args,                                   \
                  transfer(                                                    \
                      Call, [&] { return gputaint::Transfer{UNPACK What}; },   \
                      Default, true))                                          \
  INTERPOSE_TWINS(Name##Async, _ptsz, (UNPACK Params, Queue In),               \
                  (UNPACK Args, In),                                           \
                  transfer(                                                    \
                      Call, [&] { return gputaint::Transfer{UNPACK What}; },   \
                      In ? In : Default, false))

#define INTERPOSE_LAUNCH(Name, SharedSize)                                     \
  INTERPOSE_TWINS(Name, _ptsz,                                                 \
                  (const void *Stub, dim3 Grid, dim3 Block, void **Arguments,  \
                   SharedSize Shared, Queue In),                               \
                  (Stub, Grid, Block, Arguments, Shared, In),                  \
                  launch(Stub, In, Call))

#endif
