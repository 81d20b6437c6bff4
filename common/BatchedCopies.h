//===- BatchedCopies.h - The parameters of batched copies -------*- C++ -*-===//
//
// CUDA's two APIs and HIP lay these out alike. HIP has them only from ROCm 7.1.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_BATCHEDCOPIES_H
#define GPUTAINT_COMMON_BATCHEDCOPIES_H

#include GPUTAINT_VENDOR_HEADER

namespace gputaint {

/// When a copy reads its source.
// NOLINTNEXTLINE(performance-enum-size): it is part of the layout.
enum class SourceOrder : unsigned { InStream = 1, DuringCall, Any };

/// `MemcpyAttributes`.
struct CopyAttributes {
  SourceOrder Order;
  int Hints[4];
  unsigned Flags;
};

/// `Memcpy3DBatchOp`. Its sizes count texels if an array takes part.
struct BatchedCopy {
  struct End {
    static constexpr unsigned IsArray = 2;

    unsigned Type;
    void *Memory;
    /// For a pointer, the row's length and the layer's height, or 0 if dense.
    GPU(Pos) At;

    GPU(Array_t) array() const {
      return Type == IsArray ? static_cast<GPU(Array_t)>(Memory) : nullptr;
    }
  } From, To;
  GPU(Extent) Size;
  SourceOrder Order;
  unsigned Flags;

  /// The array that decides the size of a texel, or null.
  GPU(Array_t) array() const {
    return From.array() ? From.array() : To.array();
  }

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
