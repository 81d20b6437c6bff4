//===- Images.cpp - Texture and surface objects ---------------------------===//
//
// An image is a texture or surface object. A kernel knows only its handle. To
// find the taint of a texel, it needs the address and shape of the memory
// behind that handle, and how coordinates outside it are treated. These
// handlers put that in a table on the device. An empty abi::Image means that
// the object cannot be followed, and kernels report its uses as untracked.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Arrays.h"

#include <algorithm>
#include <bit>

namespace gputaint::api {

namespace {

abi::Image layoutOf(const GPU(ResourceDesc) & Resource) {
  auto Layout = [](const GPU(ChannelFormatDesc) & F, const void *Begin,
                   size_t Pitch, GPU(Extent) Size) {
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
      Resource.resType == GPU(ResourceTypeLinear))
    return Layout(R.desc, R.devPtr, R.sizeInBytes, {0, 1, 1});
  if (const auto &R = Resource.res.pitch2D;
      Resource.resType == GPU(ResourceTypePitch2D))
    return Layout(R.desc, R.devPtr, R.pitchInBytes, {R.width, R.height, 1});
  std::optional A = Resource.resType == GPU(ResourceTypeArray)
                        ? findArray(Resource.res.array.array)
                        : std::nullopt;
  return A ? Layout(A->Format, A->Range, A->pitch(), A->Extent) : abi::Image{};
}

/// Returns an object's key in the device's table. CUDA's handles are numbers,
/// which a texture and a surface may share. HIP's are addresses, and never
/// clash.
template <typename Handle> uint64_t keyOf(Handle Object, bool IsSurface) {
  return abi::imageKey(std::bit_cast<uint64_t>(Object),
                       IsSurface && !std::is_pointer_v<Handle>);
}

/// Whether all axes that matter have the address mode of the first. See
/// HasEdgeForEachAxis.
bool hasOneEdge(const abi::Image &In, const GPU(ResourceDesc) & Resource) {
  std::optional A = Resource.resType == GPU(ResourceTypeArray)
                        ? findArray(Resource.res.array.array)
                        : std::nullopt;
  for (unsigned Axis = 1; Axis < (A && A->IsLayered ? 2 : 3); ++Axis)
    if (In.Edges[Axis] != In.Edges[0] &&
        (In.Size[Axis] > 1 || In.Edges[Axis] == abi::Image::Border))
      return false;
  return true;
}

/// Records the layout of the object \p Key. Pass std::nullopt when the object
/// is destroyed.
void describe(uint64_t Key, std::optional<abi::Image> Layout) {
  if (!Runtime::get().Mode.tracks())
    return;
  if (Session S(Session::OnDevice); S->Map && S->Contexts.isMember(S.Context))
    S->Map->describeImage(Key, Layout);
}

Status createTexture(const Call &C, const GPU(TextureObject_t) * Handle,
                     const GPU(ResourceDesc) * Resource,
                     const GPU(TextureDesc) * How, const void *View) {
  if (Status Error = C(); Error != Success)
    return Error;
  abi::Image In =
      View || How->maxAnisotropy > 1 ? abi::Image{} : layoutOf(*Resource);
  // A texture over linear memory ignores the filter and address modes. For the
  // others, wrapping and mirroring apply only to normalised coordinates.
  if (Resource->resType == GPU(ResourceTypeLinear)) {
    In.Edges[0] = abi::Image::Border;
  } else {
    In.Normalized = How->normalizedCoords;
    In.Interpolates = How->filterMode == GPU(FilterModeLinear);
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (In.Normalized || How->addressMode[Axis] == GPU(AddressModeBorder))
        In.Edges[Axis] = abi::Image::Edge(How->addressMode[Axis]);
    if (!HasEdgeForEachAxis && !hasOneEdge(In, *Resource))
      In = {};
  }
  describe(keyOf(*Handle, false), In);
  return Success;
}

Status createSurface(const Call &C, const GPU(SurfaceObject_t) * Handle,
                     const GPU(ResourceDesc) * Resource) {
  if (Status Error = C(); Error != Success)
    return Error;
  abi::Image In = layoutOf(*Resource);
  std::ranges::fill(In.Edges, abi::Image::Border);
  describe(keyOf(*Handle, true), In);
  return Success;
}

Status destroyTexture(const Call &C, GPU(TextureObject_t) Handle) {
  describe(keyOf(Handle, false), std::nullopt);
  return C();
}

Status destroySurface(const Call &C, GPU(SurfaceObject_t) Handle) {
  describe(keyOf(Handle, true), std::nullopt);
  return C();
}

} // namespace

#define VENDOR_CALLS_OF_IMAGES
#include "common/VendorCalls.def"

} // namespace gputaint::api
