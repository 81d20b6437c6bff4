//===- PerThread.cpp - The calls for per-thread default streams -----------===//

#include "emulator/api/Call.h"

using namespace gputaint::emu;

namespace {

GPU(Stream_t) own(GPU(Stream_t) Stream) {
  return Stream ? Stream : GPU(StreamPerThread);
}

Status waited(Status Error) {
  return Error ? Error : GPU(StreamSynchronize)(own(nullptr));
}

} // namespace

#define UNPACK(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
#define TWIN(Name, Suffix, Params, Body)                                       \
  EMULATOR_EXPORT Status gputaintTwin##Name Params asm(                        \
      GPU_TWIN(Name, Suffix));                                                 \
  Status gputaintTwin##Name Params { return Body; }

/// \p Args name the stream `own(In)`.
#define IN_STREAM(Name, Params, Args) TWIN(Name, _ptsz, Params, GPU(Name) Args)
#define TRANSFER(Name, Params, Args)                                           \
  TWIN(Name, _ptds, Params,                                                    \
       waited(GPU(Name##Async)(UNPACK Args, own(nullptr))))                    \
  IN_STREAM(Name##Async, (UNPACK Params, GPU(Stream_t) In),                    \
            (UNPACK Args, own(In)))
// NOLINTEND(bugprone-macro-parentheses)

TRANSFER(Memcpy,
         (void *To, const void *From, size_t Size, GPU(MemcpyKind) Kind),
         (To, From, Size, Kind))
TRANSFER(Memcpy2D,
         (void *To, size_t ToPitch, const void *From, size_t FromPitch,
          size_t Width, size_t Rows, GPU(MemcpyKind) Kind),
         (To, ToPitch, From, FromPitch, Width, Rows, Kind))
TRANSFER(Memcpy2DToArray,
         (GPU(Array_t) To, size_t X, size_t Y, const void *From, size_t Pitch,
          size_t Width, size_t Rows, GPU(MemcpyKind) Kind),
         (To, X, Y, From, Pitch, Width, Rows, Kind))
TRANSFER(Memcpy2DFromArray,
         (void *To, size_t Pitch, GPU(Array_const_t) From, size_t X, size_t Y,
          size_t Width, size_t Rows, GPU(MemcpyKind) Kind),
         (To, Pitch, From, X, Y, Width, Rows, Kind))
TRANSFER(Memcpy3D, (const GPU(Memcpy3DParms) * Copy), (Copy))
TRANSFER(MemcpyToSymbol,
         (const void *Symbol, const void *From, size_t Size, size_t Offset,
          GPU(MemcpyKind) Kind),
         (Symbol, From, Size, Offset, Kind))
TRANSFER(MemcpyFromSymbol,
         (void *To, const void *Symbol, size_t Size, size_t Offset,
          GPU(MemcpyKind) Kind),
         (To, Symbol, Size, Offset, Kind))
TRANSFER(Memset, (void *To, int Byte, size_t Size), (To, Byte, Size))
TRANSFER(Memset2D,
         (void *To, size_t Pitch, int Byte, size_t Width, size_t Rows),
         (To, Pitch, Byte, Width, Rows))
TRANSFER(Memset3D, (GPU(PitchedPtr) To, int Byte, GPU(Extent) Size),
         (To, Byte, Size))

IN_STREAM(MallocFromPoolAsync,
          (void **Out, size_t Size, GPU(MemPool_t) Pool, GPU(Stream_t) In),
          (Out, Size, Pool, own(In)))
IN_STREAM(LaunchKernel,
          (const void *Key, dim3 Grid, dim3 Block, void **Arguments,
           size_t Shared, GPU(Stream_t) In),
          (Key, Grid, Block, Arguments, Shared, own(In)))
IN_STREAM(MallocAsync, (void **Out, size_t Size, GPU(Stream_t) In),
          (Out, Size, own(In)))
IN_STREAM(FreeAsync, (void *Pointer, GPU(Stream_t) In), (Pointer, own(In)))
IN_STREAM(StreamSynchronize, (GPU(Stream_t) In), (own(In)))
IN_STREAM(StreamQuery, (GPU(Stream_t) In), (own(In)))
IN_STREAM(StreamWaitEvent,
          (GPU(Stream_t) In, GPU(Event_t) Event, unsigned Flags),
          (own(In), Event, Flags))
IN_STREAM(StreamBeginCapture, (GPU(Stream_t) In, GPU(StreamCaptureMode) Mode),
          (own(In), Mode))
IN_STREAM(StreamEndCapture, (GPU(Stream_t) In, GPU(Graph_t) * Out),
          (own(In), Out))
IN_STREAM(EventRecord, (GPU(Event_t) Event, GPU(Stream_t) In), (Event, own(In)))
IN_STREAM(GraphLaunch, (GPU(GraphExec_t) Exec, GPU(Stream_t) In),
          (Exec, own(In)))
