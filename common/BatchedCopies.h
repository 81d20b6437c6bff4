//===- BatchedCopies.h - The parameters of batched copies -------*- C++ -*-===//
//
// The runtime and the emulator both handle the calls that make many copies at
// once. CUDA's two APIs and HIP lay their parameters out alike, but HIP's
// headers declare them only from ROCm 7.1. They are therefore declared here.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_BATCHEDCOPIES_H
#define GPUTAINT_COMMON_BATCHEDCOPIES_H

#include GPUTAINT_VENDOR_HEADER

namespace gputaint {

/// Says when a copy may read its source: in the order of its stream, only
/// during the call, or at any time.
// NOLINTNEXTLINE(performance-enum-size): it is part of the layout.
enum class SourceOrder : unsigned { InStream = 1, DuringCall, Any };

/// The layout of the vendors' `MemcpyAttributes`.
struct CopyAttributes {
  SourceOrder Order;
  int Hints[4];
  unsigned Flags;
};

/// The layout of the vendors' `Memcpy3DBatchOp`. If either end is an array, the
/// sizes count texels, and otherwise bytes.
struct BatchedCopy {
  struct End {
    static constexpr unsigned IsArray = 2;

    unsigned Type;
    void *Memory;
    /// For an array, the position of the first texel. For a pointer, x is the
    /// length of a row and y the height of a layer, and 0 means no padding.
    GPU(Pos) At;

    GPU(Array_t) array() const {
      return Type == IsArray ? static_cast<GPU(Array_t)>(Memory) : nullptr;
    }
  } From, To;
  GPU(Extent) Size;
  SourceOrder Order;
  unsigned Flags;

  /// Returns the array that decides the size of a texel, or null if neither end
  /// is an array.
  GPU(Array_t) array() const {
    return From.array() ? From.array() : To.array();
  }

  /// Returns the same copy as the parameters of a single `Memcpy3D`.
  GPU(Memcpy3DParms) alone(size_t TexelBytes) const {
    auto Place = [](const End &E) { return E.array() ? E.At : GPU(Pos){}; };
    auto Rows = [&](const End &E) {
      size_t Pitch = (E.At.x ? E.At.x : Size.width) * TexelBytes;
      return E.array() ? GPU(PitchedPtr){}
                       : GPU(PitchedPtr){E.Memory, Pitch, Pitch,
                                         E.At.y ? E.At.y : Size.height};
    };
    return {From.array(), Place(From), Rows(From), To.array(),
            Place(To),    Rows(To),    Size,       GPU(MemcpyDefault)};
  }
};

#ifdef CUDART_VERSION
static_assert(sizeof(CopyAttributes) == sizeof(cudaMemcpyAttributes) &&
              sizeof(BatchedCopy) == sizeof(cudaMemcpy3DBatchOp));
#endif

} // namespace gputaint

#endif
