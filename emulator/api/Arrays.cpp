//===- Arrays.cpp - Arrays, and texture and surface objects ---------------===//
//
// On a card, an array has an opaque layout that suits the texture unit. Here it
// is an ordinary block of device memory, so a copy to or from an array becomes
// a plain copy. The handle of a texture or surface object is the address of a
// Texture; see exec/Images.h.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"
#include "emulator/exec/Images.h"

using namespace gputaint::emu;

namespace {

/// What the handle of an array points to. Its rows have no padding.
struct Array {
  GPU(ChannelFormatDesc) Format;
  GPU(Extent) Extent;
  unsigned Flags;
  GPU(PitchedPtr) Memory;
};

const Array *arrayOf(GPU(Array_const_t) Handle) {
  return reinterpret_cast<const Array *>(Handle);
}

bool isPlain(const GPU(ChannelFormatDesc) & F) {
  return F.f <= GPU(ChannelFormatKindFloat) &&
         llvm::is_contained({8, 16, 32}, F.x) && texelBytes(F) * 8 % F.x == 0;
}

void *placeIn(GPU(Array_const_t) Handle, size_t X, size_t Y) {
  const Array *A = arrayOf(Handle);
  return A ? static_cast<char *>(A->Memory.ptr) + X + (Y * A->Memory.pitch)
           : nullptr;
}
size_t pitchOf(GPU(Array_const_t) A) {
  return A ? arrayOf(A)->Memory.pitch : SIZE_MAX;
}

template <typename Handle>
Status createImage(Handle *Out, const GPU(ResourceDesc) * Resource,
                   const GPU(TextureDesc) & How) {
  if (!Out || !Resource)
    return recordError(GPU(ErrorInvalidValue));
  Texture In;
  GPU(ChannelFormatDesc) Format{};
  void *Data = nullptr;
  In.Normalized = How.normalizedCoords;
  In.Interpolates = How.filterMode == GPU(FilterModeLinear);
  In.ScalesToOne = How.readMode == GPU(ReadModeNormalizedFloat);
  llvm::copy(How.borderColor, In.BorderColour.begin());
  for (auto [Edge, Mode] : llvm::zip(In.Edges, How.addressMode))
    if (In.Normalized || Mode == GPU(AddressModeBorder))
      Edge = Texture::Edge(Mode);
  if (const auto &R = Resource->res.linear;
      Resource->resType == GPU(ResourceTypeLinear) && isPlain(R.desc)) {
    Format = R.desc, Data = R.devPtr;
    In.Size[0] = int64_t(R.sizeInBytes / texelBytes(Format));
    In.Edges[0] = Texture::Border;
    In.BorderColour = {};
  } else if (const auto &R = Resource->res.pitch2D;
             Resource->resType == GPU(ResourceTypePitch2D)) {
    Format = R.desc, Data = R.devPtr;
    In.Size = {int64_t(R.width), int64_t(R.height), 1};
    In.Pitch = int64_t(R.pitchInBytes);
  } else if (const Array *A = arrayOf(Resource->res.array.array);
             Resource->resType == GPU(ResourceTypeArray) && A) {
    Format = A->Format, Data = A->Memory.ptr;
    In.Size = {int64_t(A->Extent.width), int64_t(A->Memory.ysize),
               std::max<int64_t>(int64_t(A->Extent.depth), 1)};
    In.Pitch = int64_t(A->Memory.pitch);
  }
  if (!isPlain(Format) || How.sRGB || llvm::is_contained(In.Size, 0))
    return recordError(GPU(ErrorNotSupported));
  In.Data = untagged(static_cast<char *>(Data));
  In.Type = Texture::Format(Format.f);
  In.ChannelBytes = Format.x / 8;
  In.Channels = texelBytes(Format) / In.ChannelBytes;
  return succeedWith(Out, newHandle<Handle>(new Texture(In)));
}

template <typename T> Status destroy(T *Object) {
  return call([&](Device &D) {
    D.Streams.waitForAll(*CurrentContext);
    delete Object;
    return Success;
  });
}

} // namespace

void gputaint::emu::resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes) {
  size_t Texel = 1;
  for (auto [Handle, Memory, At] :
       {std::tie(Copy.srcArray, Copy.srcPtr, Copy.srcPos),
        std::tie(Copy.dstArray, Copy.dstPtr, Copy.dstPos)})
    if (const Array *A = arrayOf(std::exchange(Handle, nullptr))) {
      Texel = InBytes ? 1 : texelBytes(A->Format);
      Memory = A->Memory;
      At.x *= Texel;
    }
  Copy.extent.width *= Texel;
}

GPU(ChannelFormatDesc)
GPU(CreateChannelDesc)(int X, int Y, int Z, int W,
                       GPU(ChannelFormatKind) Kind) {
  return {X, Y, Z, W, Kind};
}

Status GPU(Malloc3DArray)(GPU(Array_t) * Out,
                          const GPU(ChannelFormatDesc) * Format,
                          GPU(Extent) Extent, unsigned Flags) {
  if (!Out || !Format || Extent.width == 0)
    return recordError(GPU(ErrorInvalidValue));
  if (!isPlain(*Format))
    return recordError(GPU_ERROR_BAD_FORMAT);
  size_t Pitch = llvm::SaturatingMultiply(Extent.width, texelBytes(*Format)),
         Rows = std::max<size_t>(Extent.height, 1);
  void *Memory = nullptr;
  if (Status Error =
          allocate(&Memory,
                   llvm::SaturatingMultiply(
                       Pitch, llvm::SaturatingMultiply(
                                  Rows, std::max<size_t>(Extent.depth, 1))),
                   Heap::Kind::Device))
    return Error;
  *Out = newHandle<GPU(Array_t)>(
      new Array{*Format, Extent, Flags, {Memory, Pitch, Pitch, Rows}});
  return Success;
}

Status GPU(MallocArray)(GPU(Array_t) * Out,
                        const GPU(ChannelFormatDesc) * Format, size_t Width,
                        size_t Height, unsigned Flags) {
  return GPU(Malloc3DArray)(Out, Format, {Width, Height, 0}, Flags);
}

Status GPU(FreeArray)(GPU(Array_t) A) {
  Status Error = GPU(Free)(placeIn(A, 0, 0));
  return Error ? Error : destroy(arrayOf(A));
}

EMULATOR_EXPORT Status GPU(ArrayGetInfo)(GPU(ChannelFormatDesc) * Format,
                                         GPU(Extent) * Extent, unsigned *Flags,
                                         GPU(Array_t) Handle) {
  const Array *A = arrayOf(Handle);
  if (!A)
    return recordError(GPU(ErrorInvalidResourceHandle));
  (void)setOutput(Format, A->Format);
  (void)setOutput(Extent, A->Extent);
  (void)setOutput(Flags, A->Flags);
  return succeed();
}

Status GPU(GetChannelDesc)(GPU(ChannelFormatDesc) * Format,
                           GPU(Array_const_t) A) {
  return GPU(ArrayGetInfo)(Format, nullptr, nullptr,
                           const_cast<GPU(Array_t)>(A));
}

#define UNPACK(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
#define COPY(Name, Params, Plain, Args)                                        \
  EMULATOR_EXPORT Status GPU(Name)(UNPACK Params, GPU(MemcpyKind) Kind) {      \
    return GPU(Plain)(UNPACK Args, Kind);                                      \
  }                                                                            \
  EMULATOR_EXPORT Status GPU(Name##Async)(UNPACK Params, GPU(MemcpyKind) Kind, \
                                          GPU(Stream_t) In) {                  \
    return GPU(Plain##Async)(UNPACK Args, Kind, In);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

COPY(Memcpy2DToArray,
     (GPU(Array_t) To, size_t X, size_t Y, const void *From, size_t Pitch,
      size_t Width, size_t Rows),
     Memcpy2D, (placeIn(To, X, Y), pitchOf(To), From, Pitch, Width, Rows))
COPY(Memcpy2DFromArray,
     (void *To, size_t Pitch, GPU(Array_const_t) From, size_t X, size_t Y,
      size_t Width, size_t Rows),
     Memcpy2D, (To, Pitch, placeIn(From, X, Y), pitchOf(From), Width, Rows))
COPY(MemcpyToArray,
     (GPU(Array_t) To, size_t X, size_t Y, const void *From, size_t Size),
     Memcpy, (placeIn(To, X, Y), From, Size))
COPY(MemcpyFromArray,
     (void *To, GPU(Array_const_t) From, size_t X, size_t Y, size_t Size),
     Memcpy, (To, placeIn(From, X, Y), Size))

EMULATOR_EXPORT Status GPU(Memcpy2DArrayToArray)(
    GPU(Array_t) To, size_t ToX, size_t ToY, GPU(Array_const_t) From, size_t X,
    size_t Y, size_t Width, size_t Rows, GPU(MemcpyKind) Kind) {
  return GPU(Memcpy2D)(placeIn(To, ToX, ToY), pitchOf(To), placeIn(From, X, Y),
                       pitchOf(From), Width, Rows, Kind);
}

#define LINEAR_COPY(Name, Args, ...)                                           \
  UNTYPED(GPU_DRIVER(Name), __VA_ARGS__, size_t Size) {                        \
    return GPU(Memcpy)(UNPACK Args, Size, GPU(MemcpyDefault));                 \
  }

LINEAR_COPY(MemcpyHtoA, (placeIn(To, X, 0), From), GPU(Array_t) To, size_t X,
            const void *From)
LINEAR_COPY(MemcpyDtoA, (placeIn(To, X, 0), From), GPU(Array_t) To, size_t X,
            const void *From)
LINEAR_COPY(MemcpyAtoH, (To, placeIn(From, X, 0)), void *To, GPU(Array_t) From,
            size_t X)
LINEAR_COPY(MemcpyAtoD, (To, placeIn(From, X, 0)), void *To, GPU(Array_t) From,
            size_t X)
LINEAR_COPY(MemcpyAtoA, (placeIn(To, ToX, 0), placeIn(From, X, 0)),
            GPU(Array_t) To, size_t ToX, GPU(Array_t) From, size_t X)

Status GPU(CreateTextureObject)(GPU(TextureObject_t) * Out,
                                const GPU(ResourceDesc) * Resource,
                                const GPU(TextureDesc) * How,
                                const GPU(ResourceViewDesc) * View) {
  if (!How || View)
    return recordError(How ? GPU(ErrorNotSupported) : GPU(ErrorInvalidValue));
  return createImage(Out, Resource, *How);
}

Status GPU(CreateSurfaceObject)(GPU(SurfaceObject_t) * Out,
                                const GPU(ResourceDesc) * Resource) {
  GPU(TextureDesc) How{};
  llvm::fill(How.addressMode, GPU(AddressModeBorder));
  return Resource && Resource->resType == GPU(ResourceTypeArray)
             ? createImage(Out, Resource, How)
             : recordError(GPU(ErrorInvalidValue));
}

Status GPU(DestroyTextureObject)(GPU(TextureObject_t) Handle) {
  return destroy(reinterpret_cast<Texture *>(Handle));
}
Status GPU(DestroySurfaceObject)(GPU(SurfaceObject_t) Handle) {
  return destroy(reinterpret_cast<Texture *>(Handle));
}
