//===- Properties.cpp - What the emulated NVIDIA card says of itself ------===//
//
// CUDA 13 dropped some fields of cudaDeviceProp, which moved the others. The
// emulator fills in either layout, so its table has both offsets of each field.
// Those of the headers in use are checked when this is compiled.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include <cstring>

using namespace gputaint::emu;

namespace {

constexpr size_t BytesIn12 = 1032, BytesIn13 = 1008;
constexpr bool HasHeadersOf12 = CUDART_VERSION < 13000;
static_assert(sizeof(cudaDeviceProp) ==
              (HasHeadersOf12 ? BytesIn12 : BytesIn13));

/// The offset of a field in each layout. No numeric field is at offset 0, so
/// that stands for a field which the layout lacks.
struct Field {
  size_t OffsetIn12, OffsetIn13, Bytes;
};

template <size_t In12, size_t In13, size_t Declared, size_t Bytes>
constexpr Field checkedField() {
  static_assert(Declared == (HasHeadersOf12 ? In12 : In13));
  return {In12, In13, Bytes};
}

#define FIELD(Name, In12, In13)                                                \
  checkedField<In12, In13, offsetof(cudaDeviceProp, Name),                     \
               sizeof(cudaDeviceProp::Name)>()
#if CUDART_VERSION < 13000
#define DROPPED(Name, In12) FIELD(Name, In12, 0)
#else
#define DROPPED(Name, In12)                                                    \
  Field { In12, 0, sizeof(int) }
#endif

struct Property {
  Field Place;
  std::optional<cudaDeviceAttr> Attribute;
  uint64_t Value;
};

unsigned busOf(int Ordinal) { return Ordinal + 1; }

/// Returns the properties that are not zero. A zero says that a feature is
/// absent.
std::vector<Property> properties(const Device &D, int Ordinal) {
  constexpr uint64_t Kilohertz = 1'000'000;
  // clang-format off
  return {
      {FIELD(totalGlobalMem, 288, 288), std::nullopt, D.Memory.capacity()},
      {FIELD(sharedMemPerBlock, 296, 296), cudaDevAttrMaxSharedMemoryPerBlock, DefaultSharedLimit},
      {FIELD(regsPerBlock, 304, 304), cudaDevAttrMaxRegistersPerBlock, 64 << 10},
      {FIELD(warpSize, 308, 308), cudaDevAttrWarpSize, warpSize()},
      {FIELD(memPitch, 312, 312), cudaDevAttrMaxPitch, INT32_MAX},
      {FIELD(maxThreadsPerBlock, 320, 320), cudaDevAttrMaxThreadsPerBlock, MaxBlockThreads},
      {FIELD(maxThreadsDim[0], 324, 324), cudaDevAttrMaxBlockDimX, MaxBlockThreads},
      {FIELD(maxThreadsDim[1], 328, 328), cudaDevAttrMaxBlockDimY, MaxBlockThreads},
      {FIELD(maxThreadsDim[2], 332, 332), cudaDevAttrMaxBlockDimZ, MaxBlockDepth},
      {FIELD(maxGridSize[0], 336, 336), cudaDevAttrMaxGridDimX, INT32_MAX},
      {FIELD(maxGridSize[1], 340, 340), cudaDevAttrMaxGridDimY, MaxGridHeight},
      {FIELD(maxGridSize[2], 344, 344), cudaDevAttrMaxGridDimZ, MaxGridHeight},
      {DROPPED(clockRate, 348), cudaDevAttrClockRate, Kilohertz},
      {FIELD(totalConstMem, 352, 352), cudaDevAttrTotalConstantMemory, 64 << 10},
      {FIELD(major, 360, 360), cudaDevAttrComputeCapabilityMajor, 9},
      {FIELD(textureAlignment, 368, 368), cudaDevAttrTextureAlignment, 512},
      {FIELD(texturePitchAlignment, 376, 376), cudaDevAttrTexturePitchAlignment, 32},
      {DROPPED(deviceOverlap, 384), cudaDevAttrGpuOverlap, 1},
      {FIELD(multiProcessorCount, 388, 384), cudaDevAttrMultiProcessorCount, D.Settings.Processors},
      {FIELD(canMapHostMemory, 400, 392), cudaDevAttrCanMapHostMemory, 1},
      {FIELD(maxTexture1D, 408, 396), cudaDevAttrMaxTexture1DWidth, 128 << 10},
      {DROPPED(maxTexture1DLinear, 416), cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
      {FIELD(maxTexture2D[0], 420, 404), cudaDevAttrMaxTexture2DWidth, 128 << 10},
      {FIELD(maxTexture2D[1], 424, 408), cudaDevAttrMaxTexture2DHeight, 64 << 10},
      {FIELD(maxTexture3D[0], 456, 440), cudaDevAttrMaxTexture3DWidth, 16 << 10},
      {FIELD(maxTexture3D[1], 460, 444), cudaDevAttrMaxTexture3DHeight, 16 << 10},
      {FIELD(maxTexture3D[2], 464, 448), cudaDevAttrMaxTexture3DDepth, 16 << 10},
      {FIELD(concurrentKernels, 576, 560), cudaDevAttrConcurrentKernels, 1},
      {FIELD(pciBusID, 584, 568), cudaDevAttrPciBusId, busOf(Ordinal)},
      {FIELD(asyncEngineCount, 600, 584), cudaDevAttrAsyncEngineCount, 1},
      {FIELD(unifiedAddressing, 604, 588), cudaDevAttrUnifiedAddressing, 1},
      {DROPPED(memoryClockRate, 608), cudaDevAttrMemoryClockRate, Kilohertz},
      {FIELD(memoryBusWidth, 612, 592), cudaDevAttrGlobalMemoryBusWidth, 64},
      {FIELD(maxThreadsPerMultiProcessor, 624, 604), cudaDevAttrMaxThreadsPerMultiProcessor, ThreadsPerProcessor},
      {FIELD(streamPrioritiesSupported, 628, 608), cudaDevAttrStreamPrioritiesSupported, 1},
      {FIELD(sharedMemPerMultiprocessor, 640, 624), cudaDevAttrMaxSharedMemoryPerMultiprocessor, SharedPerProcessor},
      {FIELD(regsPerMultiprocessor, 648, 632), cudaDevAttrMaxRegistersPerMultiprocessor, 64 << 10},
      {FIELD(managedMemory, 652, 636), cudaDevAttrManagedMemory, 1},
      {FIELD(pageableMemoryAccess, 672, 652), cudaDevAttrPageableMemoryAccess, 1},
      {FIELD(concurrentManagedAccess, 676, 656), cudaDevAttrConcurrentManagedAccess, 1},
      {FIELD(canUseHostPointerForRegisteredMem, 684, 664), cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
      {FIELD(cooperativeLaunch, 688, 668), cudaDevAttrCooperativeLaunch, 1},
      {FIELD(sharedMemPerBlockOptin, 696, 672), cudaDevAttrMaxSharedMemoryPerBlockOptin, OptInSharedLimit},
      {FIELD(maxBlocksPerMultiProcessor, 712, 688), cudaDevAttrMaxBlocksPerMultiprocessor, BlocksPerProcessor},
      {FIELD(reservedSharedMemPerBlock, 720, 696), cudaDevAttrReservedSharedMemoryPerBlock, ReservedShared},
      {FIELD(hostRegisterSupported, 728, 704), cudaDevAttrHostRegisterSupported, 1},
      {FIELD(memoryPoolsSupported, 744, 720), cudaDevAttrMemoryPoolsSupported, 1},
  };
  // clang-format on
}

Status describe(char *Out, int Ordinal, size_t Bytes, size_t Field::*Offset) {
  return onDevice(Ordinal, [&](Device &D) {
    if (!Out)
      return cudaErrorInvalidValue;
    // Both layouts start with the name.
    std::memset(Out, 0, Bytes);
    std::snprintf(Out, sizeof cudaDeviceProp::name, "gputaint emulator");
    for (const Property &Each : properties(D, Ordinal))
      if (Each.Place.*Offset != 0)
        std::memcpy(Out + Each.Place.*Offset, &Each.Value, Each.Place.Bytes);
    return Success;
  });
}

} // namespace

UNTYPED(cudaGetDeviceProperties, char *Out, int Ordinal) {
  return describe(Out, Ordinal, BytesIn13, &Field::OffsetIn13);
}
// The headers of CUDA 12 choose this name.
UNTYPED(cudaGetDeviceProperties_v2, char *Out, int Ordinal) {
  return describe(Out, Ordinal, BytesIn12, &Field::OffsetIn12);
}

cudaError_t cudaDeviceGetAttribute(int *Out, cudaDeviceAttr Wanted,
                                   int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    for (const Property &Each : properties(D, Ordinal))
      if (Each.Attribute == Wanted)
        return setOutput(Out, int(Each.Value));
    return setOutput(Out, 0);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char *Out, int Size, int Ordinal) {
  return onDevice(Ordinal, [&](Device &) {
    if (!Out || Size <= 0)
      return cudaErrorInvalidValue;
    std::snprintf(Out, Size, "0000:%02X:00.0", busOf(Ordinal));
    return Success;
  });
}
