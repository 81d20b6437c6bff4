//===- Arrays.cpp - Arrays, and texture and surface objects ---------------===//

#include "emulator/api/Call.h"
#include "emulator/exec/Images.h"

using namespace gputaint::emu;

/// Its rows are dense.
struct cudaArray { // NOLINT(readability-identifier-naming): CUDA names it.
  cudaChannelFormatDesc Format;
  cudaExtent Extent;
  unsigned Flags;
  cudaPitchedPtr Memory;
};

namespace {

size_t texelBytes(const cudaChannelFormatDesc &F) {
  return (F.x + F.y + F.z + F.w) / 8;
}

bool isPlain(const cudaChannelFormatDesc &F) {
  return F.f <= cudaChannelFormatKindFloat &&
         llvm::is_contained({8, 16, 32}, F.x) && texelBytes(F) * 8 % F.x == 0;
}

void *placeIn(cudaArray_const_t A, size_t X, size_t Y) {
  return A ? static_cast<char *>(A->Memory.ptr) + X + (Y * A->Memory.pitch)
           : nullptr;
}
size_t pitchOf(cudaArray_const_t A) { return A ? A->Memory.pitch : SIZE_MAX; }

Status createImage(unsigned long long *Out, const cudaResourceDesc *Resource,
                   const cudaTextureDesc &How) {
  if (!Out || !Resource)
    return record(cudaErrorInvalidValue);
  Texture In;
  cudaChannelFormatDesc Format{};
  void *Data = nullptr;
  In.Normalized = How.normalizedCoords;
  In.Interpolates = How.filterMode == cudaFilterModeLinear;
  In.ScalesToOne = How.readMode == cudaReadModeNormalizedFloat;
  llvm::copy(How.borderColor, In.BorderColour.begin());
  for (auto [Edge, Mode] : llvm::zip(In.Edges, How.addressMode))
    if (In.Normalized || Mode == cudaAddressModeBorder)
      Edge = Texture::Edge(Mode);
  if (const auto &R = Resource->res.linear;
      Resource->resType == cudaResourceTypeLinear && isPlain(R.desc)) {
    Format = R.desc, Data = R.devPtr;
    In.Size[0] = int64_t(R.sizeInBytes / texelBytes(Format));
    In.Edges[0] = Texture::Border;
    In.BorderColour = {};
  } else if (const auto &R = Resource->res.pitch2D;
             Resource->resType == cudaResourceTypePitch2D) {
    Format = R.desc, Data = R.devPtr;
    In.Size = {int64_t(R.width), int64_t(R.height), 1};
    In.Pitch = int64_t(R.pitchInBytes);
  } else if (const cudaArray *A = Resource->res.array.array;
             Resource->resType == cudaResourceTypeArray && A) {
    Format = A->Format, Data = A->Memory.ptr;
    In.Size = {int64_t(A->Extent.width), int64_t(A->Memory.ysize),
               std::max<int64_t>(int64_t(A->Extent.depth), 1)};
    In.Pitch = int64_t(A->Memory.pitch);
  }
  if (!isPlain(Format) || How.sRGB || llvm::is_contained(In.Size, 0))
    return record(cudaErrorNotSupported);
  In.Data = untagged(static_cast<char *>(Data));
  In.Type = Texture::Format(Format.f);
  In.ChannelBytes = Format.x / 8;
  In.Channels = texelBytes(Format) / In.ChannelBytes;
  return answer(Out, addressOf(new Texture(In)));
}

template <typename T> Status destroy(T *Object) {
  Device::get().Work.waitForAll();
  delete Object;
  return accept();
}

} // namespace

bool gputaint::emu::resolveArrays(cudaMemcpy3DParms &Copy) {
  size_t Texel = 1;
  for (auto [Array, Memory, At] :
       {std::tie(Copy.srcArray, Copy.srcPtr, Copy.srcPos),
        std::tie(Copy.dstArray, Copy.dstPtr, Copy.dstPos)})
    if (const cudaArray *A = std::exchange(Array, nullptr)) {
      Texel = texelBytes(A->Format);
      Memory = A->Memory;
      At.x *= Texel;
    }
  Copy.extent.width *= Texel;
  return true;
}

cudaChannelFormatDesc cudaCreateChannelDesc(int X, int Y, int Z, int W,
                                            cudaChannelFormatKind Kind) {
  return {X, Y, Z, W, Kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *Out,
                              const cudaChannelFormatDesc *Format,
                              cudaExtent Extent, unsigned Flags) {
  if (!Out || !Format || Extent.width == 0)
    return record(cudaErrorInvalidValue);
  if (!isPlain(*Format))
    return record(cudaErrorInvalidChannelDescriptor);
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
  *Out = new cudaArray{*Format, Extent, Flags, {Memory, Pitch, Pitch, Rows}};
  return Success;
}

cudaError_t cudaMallocArray(cudaArray_t *Out,
                            const cudaChannelFormatDesc *Format, size_t Width,
                            size_t Height, unsigned Flags) {
  return cudaMalloc3DArray(Out, Format, {Width, Height, 0}, Flags);
}

cudaError_t cudaFreeArray(cudaArray_t A) {
  Status Error = cudaFree(placeIn(A, 0, 0));
  return Error ? Error : destroy(A);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *Format, cudaExtent *Extent,
                             unsigned *Flags, cudaArray_t A) {
  if (!A)
    return record(cudaErrorInvalidResourceHandle);
  (void)give(Format, A->Format);
  (void)give(Extent, A->Extent);
  (void)give(Flags, A->Flags);
  return accept();
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *Format,
                               cudaArray_const_t A) {
  return cudaArrayGetInfo(Format, nullptr, nullptr, const_cast<cudaArray_t>(A));
}

#define UNPACK(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
#define COPY(Name, Params, Plain, Args)                                        \
  cudaError_t cuda##Name(UNPACK Params, cudaMemcpyKind Kind) {                 \
    return cuda##Plain(UNPACK Args, Kind);                                     \
  }                                                                            \
  cudaError_t cuda##Name##Async(UNPACK Params, cudaMemcpyKind Kind,            \
                                cudaStream_t In) {                             \
    return cuda##Plain##Async(UNPACK Args, Kind, In);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

COPY(Memcpy2DToArray,
     (cudaArray_t To, size_t X, size_t Y, const void *From, size_t Pitch,
      size_t Width, size_t Rows),
     Memcpy2D, (placeIn(To, X, Y), pitchOf(To), From, Pitch, Width, Rows))
COPY(Memcpy2DFromArray,
     (void *To, size_t Pitch, cudaArray_const_t From, size_t X, size_t Y,
      size_t Width, size_t Rows),
     Memcpy2D, (To, Pitch, placeIn(From, X, Y), pitchOf(From), Width, Rows))
COPY(MemcpyToArray,
     (cudaArray_t To, size_t X, size_t Y, const void *From, size_t Size),
     Memcpy, (placeIn(To, X, Y), From, Size))
COPY(MemcpyFromArray,
     (void *To, cudaArray_const_t From, size_t X, size_t Y, size_t Size),
     Memcpy, (To, placeIn(From, X, Y), Size))

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t To, size_t ToX, size_t ToY,
                                     cudaArray_const_t From, size_t X, size_t Y,
                                     size_t Width, size_t Rows,
                                     cudaMemcpyKind Kind) {
  return cudaMemcpy2D(placeIn(To, ToX, ToY), pitchOf(To), placeIn(From, X, Y),
                      pitchOf(From), Width, Rows, Kind);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *Out,
                                    const cudaResourceDesc *Resource,
                                    const cudaTextureDesc *How,
                                    const cudaResourceViewDesc *View) {
  if (!How || View)
    return record(How ? cudaErrorNotSupported : cudaErrorInvalidValue);
  return createImage(Out, Resource, *How);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *Out,
                                    const cudaResourceDesc *Resource) {
  return Resource && Resource->resType == cudaResourceTypeArray
             ? createImage(Out, Resource, {})
             : record(cudaErrorInvalidValue);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t Handle) {
  return destroy(reinterpret_cast<Texture *>(Handle));
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t Handle) {
  return cudaDestroyTextureObject(Handle);
}
