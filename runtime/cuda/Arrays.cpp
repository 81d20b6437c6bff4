//===- Arrays.cpp - Arrays, and texture and surface objects ---------------===//
//
// An array has no address. The tracker knows it by a range of the host's
// address space that is reserved for the purpose.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Calls.h"
#include "runtime/api/Devices.h"

#include <algorithm>
#include <sys/mman.h>
#include <utility>

using namespace gputaint;
using namespace gputaint::api;

namespace {

struct Array {
  cudaArray_t Handle;
  cudaChannelFormatDesc Format;
  /// In texels, and at least 1.
  cudaExtent Extent;
  char *Range;
  int Owner;

  size_t texelBytes() const {
    return (Format.x + Format.y + Format.z + Format.w) / 8;
  }
  size_t pitch() const { return Extent.width * texelBytes(); }
  size_t bytes() const { return pitch() * Extent.height * Extent.depth; }
  cudaPitchedPtr laidOutAt(void *Memory) const {
    return {Memory, pitch(), pitch(), Extent.height};
  }
};

class Arrays {
public:
  static Arrays &get() {
    static auto *const Instance = new Arrays;
    return *Instance;
  }

  void add(const Array &A) {
    remove(A.Handle);
    std::scoped_lock Lock(Mutex);
    ByRange[A.Range] = &(ByHandle[A.Handle] = A);
  }

  void remove(cudaArray_const_t Handle) {
    std::scoped_lock Lock(Mutex);
    if (auto Gone = ByHandle.extract(Handle)) {
      ByRange.erase(Gone.mapped().Range);
      munmap(Gone.mapped().Range, Gone.mapped().bytes());
    }
  }

  std::optional<Array> find(cudaArray_const_t Handle) {
    std::scoped_lock Lock(Mutex);
    auto Found = ByHandle.find(Handle);
    return Found == ByHandle.end() ? std::nullopt
                                   : std::optional(Found->second);
  }

  std::optional<Array> at(const void *Address) {
    std::scoped_lock Lock(Mutex);
    auto After = ByRange.upper_bound(Address);
    const Array *A =
        After == ByRange.begin() ? nullptr : std::prev(After)->second;
    return A && Address < A->Range + A->bytes() ? std::optional(*A)
                                                : std::nullopt;
  }

private:
  std::mutex Mutex;
  std::map<cudaArray_const_t, Array> ByHandle;
  std::map<const void *, const Array *> ByRange;
};

/// Not compressed, planar or packed.
bool isPlain(const cudaChannelFormatDesc &F) {
  return F.f <= cudaChannelFormatKindFloat && F.x >= 8;
}

Status arrayAllocated(Status Error, cudaArray_t *Out,
                      const cudaChannelFormatDesc *Format, cudaExtent Extent,
                      unsigned Flags) {
  if (Error != Success)
    return Error;
  Arrays::get().remove(*Out);
  if (!isPlain(*Format) || Flags & (cudaArraySparse | cudaArrayDeferredMapping))
    return Tracker::get().unmodelled("a sparse or compressed array"), Success;
  Array A{*Out,
          *Format,
          {Extent.width, std::max<size_t>(Extent.height, 1),
           std::max<size_t>(Extent.depth, 1)},
          nullptr,
          currentDevice()};
  A.Range = static_cast<char *>(
      mmap(nullptr, A.bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (A.Range != MAP_FAILED) {
    Arrays::get().add(A);
    if (Tracker::get().allocated(A.Range, A.bytes(), Allocation::Array))
      return Success;
    Arrays::get().remove(*Out);
  }
  (void)REAL(FreeArray)(std::exchange(*Out, nullptr));
  setLastError(cudaErrorMemoryAllocation);
  return cudaErrorMemoryAllocation;
}

void freeingArray(cudaArray_t Handle) {
  if (std::optional A = Arrays::get().find(Handle))
    Tracker::get().freeing(A->Range, {Allocation::Array});
  Arrays::get().remove(Handle);
}

/// One end of a copy, in which \p X counts bytes.
struct End {
  End(const void *Pointer, size_t Pitch) : Pointer(Pointer), Pitch(Pitch) {}
  End(cudaArray_const_t Handle, size_t X, size_t Y) {
    if (std::optional A = Arrays::get().find(Handle)) {
      Pitch = A->pitch();
      Pointer = A->Range + X + (Y * Pitch);
    }
  }

  const void *Pointer = nullptr;
  size_t Pitch = 0;
};

Transfers between(End To, End From, size_t Width, size_t Rows = 1) {
  if (!To.Pointer || !From.Pointer)
    return std::nullopt;
  return {{{To.Pointer, From.Pointer, Width, Rows, To.Pitch, From.Pitch}}};
}

abi::Image layoutOf(const cudaResourceDesc &Resource) {
  auto Layout = [](const cudaChannelFormatDesc &F, const void *Begin,
                   size_t Pitch, cudaExtent Size) {
    abi::Image In{};
    In.Begin = isPlain(F) ? reinterpret_cast<uint64_t>(Begin) : 0;
    In.Pitch = Pitch;
    In.TexelBytes = (F.x + F.y + F.z + F.w) / 8;
    In.ChannelBytes = F.x / 8;
    In.Size[0] =
        Size.width ? Size.width : Pitch / std::max<int>(In.TexelBytes, 1);
    In.Size[1] = Size.height;
    In.Size[2] = Size.depth;
    std::ranges::fill(In.Edges, abi::Image::Clamp);
    return In;
  };
  if (const auto &R = Resource.res.linear;
      Resource.resType == cudaResourceTypeLinear)
    return Layout(R.desc, R.devPtr, R.sizeInBytes, {0, 1, 1});
  if (const auto &R = Resource.res.pitch2D;
      Resource.resType == cudaResourceTypePitch2D)
    return Layout(R.desc, R.devPtr, R.pitchInBytes, {R.width, R.height, 1});
  std::optional A = Resource.resType == cudaResourceTypeArray
                        ? Arrays::get().find(Resource.res.array.array)
                        : std::nullopt;
  return A ? Layout(A->Format, A->Range, A->pitch(), A->Extent) : abi::Image{};
}

Status textureCreated(Status Error, const cudaTextureObject_t *Handle,
                      const cudaResourceDesc *Resource,
                      const cudaTextureDesc *How, bool HasView) {
  if (Error != Success)
    return Error;
  abi::Image In =
      HasView || How->maxAnisotropy > 1 ? abi::Image{} : layoutOf(*Resource);
  // Linear memory ignores the modes, and only scaled coordinates can repeat.
  if (Resource->resType == cudaResourceTypeLinear) {
    In.Edges[0] = abi::Image::Border;
  } else {
    In.Normalized = How->normalizedCoords;
    In.Interpolates = How->filterMode == cudaFilterModeLinear;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (In.Normalized || How->addressMode[Axis] == cudaAddressModeBorder)
        In.Edges[Axis] = abi::Image::Edge(How->addressMode[Axis]);
  }
  Tracker::get().describeImage(abi::imageKey(*Handle, false), In);
  return Success;
}

Status surfaceCreated(Status Error, const cudaSurfaceObject_t *Handle,
                      const cudaResourceDesc *Resource) {
  if (Error == Success)
    Tracker::get().describeImage(abi::imageKey(*Handle, true),
                                 layoutOf(*Resource));
  return Error;
}

void destroying(uint64_t Handle, bool IsSurface) {
  Tracker::get().describeImage(abi::imageKey(Handle, IsSurface), std::nullopt);
}

} // namespace

bool api::resolveArrays(cudaMemcpy3DParms &Copy) {
  size_t Texel = 1;
  for (auto [Handle, Memory, At] :
       {std::tie(Copy.srcArray, Copy.srcPtr, Copy.srcPos),
        std::tie(Copy.dstArray, Copy.dstPtr, Copy.dstPos)}) {
    if (std::optional A = Arrays::get().find(Handle)) {
      Texel = A->texelBytes();
      Memory = A->laidOutAt(A->Range);
      At.x *= Texel;
    } else if (Handle) {
      return false;
    }
  }
  Copy.extent.width *= Texel;
  return true;
}

/// Zeros come from the host, which needs no room on the device.
bool api::zeroArray(uint64_t Begin) {
  std::optional A = Arrays::get().at(reinterpret_cast<void *>(Begin));
  if (!A)
    return false;
  Scope Hidden(A->Owner);
  void *Zeros =
      mmap(nullptr, A->bytes(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Zeros == MAP_FAILED)
    return false;
  cudaMemcpy3DParms Copy{};
  Copy.dstArray = A->Handle;
  Copy.srcPtr = A->laidOutAt(Zeros);
  Copy.extent = A->Extent;
  Copy.kind = cudaMemcpyHostToDevice;
  Queue Own = Devices::get().find(A->Owner).Own;
  bool Done = REAL(Memcpy3DAsync)(&Copy, Own) == Success &&
              REAL(StreamSynchronize)(Own) == Success;
  munmap(Zeros, A->bytes());
  return Done;
}

/// The copy is made from a linear twin of the array.
bool api::deliverFromArray(const Transfer &T) {
  std::optional A = Arrays::get().at(T.From);
  if (!A || Arrays::get().at(T.To))
    return false;
  size_t Offset = static_cast<const char *>(T.From) - A->Range;
  KeepLastError Hidden;
  void *Twin = nullptr;
  if (T.fromSpan() > A->bytes() - Offset ||
      allocated(REAL_AS(Malloc, (void **, size_t))(&Twin, A->bytes()), &Twin,
                A->bytes(), Allocation::Symbol) != Success)
    return false;
  cudaMemcpy3DParms Copy{};
  Copy.srcArray = A->Handle;
  Copy.dstPtr = A->laidOutAt(Twin);
  Copy.extent = A->Extent;
  Copy.kind = cudaMemcpyDeviceToDevice;
  bool Done = REAL(Memcpy3DAsync)(&Copy, static_cast<Queue>(T.In)) == Success;
  if (Done) {
    Tracker::get().transferred({Twin, A->Range, A->bytes(), 1, 0, 0, T.In});
    Transfer Rest = T;
    Rest.From = static_cast<char *>(Twin) + Offset;
    if (!Tracker::get().deliver(Rest))
      copyPlainly(Rest);
  }
  Tracker::get().erase(Twin, A->bytes());
  (void)release(Twin, {Allocation::Symbol}, [&] { return REAL(Free)(Twin); });
  return Done;
}

INTERPOSE(MallocArray,
          (cudaArray_t * Out, const cudaChannelFormatDesc *Format, size_t Width,
           size_t Height, unsigned Flags),
          (Out, Format, Width, Height, Flags),
          arrayAllocated(Call(), Out, Format, {Width, Height, 0}, Flags))
INTERPOSE(Malloc3DArray,
          (cudaArray_t * Out, const cudaChannelFormatDesc *Format,
           cudaExtent Extent, unsigned Flags),
          (Out, Format, Extent, Flags),
          arrayAllocated(Call(), Out, Format, Extent, Flags))
INTERPOSE(FreeArray, (cudaArray_t Handle), (Handle),
          (freeingArray(Handle), Call()))

INTERPOSE_SLICES(Memcpy2DToArray,
                 (cudaArray_t To, size_t X, size_t Y, const void *From,
                  size_t Pitch, size_t Width, size_t Rows, cudaMemcpyKind Kind),
                 (To, X, Y, From, Pitch, Width, Rows, Kind),
                 between({To, X, Y}, {From, Pitch}, Width, Rows))
INTERPOSE_SLICES(Memcpy2DFromArray,
                 (void *To, size_t Pitch, cudaArray_const_t From, size_t X,
                  size_t Y, size_t Width, size_t Rows, cudaMemcpyKind Kind),
                 (To, Pitch, From, X, Y, Width, Rows, Kind),
                 between({To, Pitch}, {From, X, Y}, Width, Rows))
INTERPOSE_SLICES(MemcpyToArray,
                 (cudaArray_t To, size_t X, size_t Y, const void *From,
                  size_t Size, cudaMemcpyKind Kind),
                 (To, X, Y, From, Size, Kind),
                 between({To, X, Y}, {From, 0}, Size))
INTERPOSE_SLICES(MemcpyFromArray,
                 (void *To, cudaArray_const_t From, size_t X, size_t Y,
                  size_t Size, cudaMemcpyKind Kind),
                 (To, From, X, Y, Size, Kind),
                 between({To, 0}, {From, X, Y}, Size))
INTERPOSE_TWINS(
    Memcpy2DArrayToArray, _ptds,
    (cudaArray_t To, size_t ToX, size_t ToY, cudaArray_const_t From, size_t X,
     size_t Y, size_t Width, size_t Rows, cudaMemcpyKind Kind),
    (To, ToX, ToY, From, X, Y, Width, Rows, Kind),
    transfer(
        Call,
        [&] { return between({To, ToX, ToY}, {From, X, Y}, Width, Rows); },
        Default, true))
INTERPOSE_TWINS(MemcpyArrayToArray, _ptds,
                (cudaArray_t To, size_t ToX, size_t ToY, cudaArray_const_t From,
                 size_t X, size_t Y, size_t Size, cudaMemcpyKind Kind),
                (To, ToX, ToY, From, X, Y, Size, Kind),
                transfer(
                    Call,
                    [&] { return between({To, ToX, ToY}, {From, X, Y}, Size); },
                    Default, true))

INTERPOSE(CreateTextureObject,
          (cudaTextureObject_t * Out, const cudaResourceDesc *Resource,
           const cudaTextureDesc *How, const cudaResourceViewDesc *View),
          (Out, Resource, How, View),
          textureCreated(Call(), Out, Resource, How, View != nullptr))
INTERPOSE(CreateSurfaceObject,
          (cudaSurfaceObject_t * Out, const cudaResourceDesc *Resource),
          (Out, Resource), surfaceCreated(Call(), Out, Resource))
INTERPOSE(DestroyTextureObject, (cudaTextureObject_t Handle), (Handle),
          (destroying(Handle, false), Call()))
INTERPOSE(DestroySurfaceObject, (cudaSurfaceObject_t Handle), (Handle),
          (destroying(Handle, true), Call()))
