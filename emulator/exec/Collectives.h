//===- Collectives.h - The results of warp-wide operations ------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H
#define GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H

#include "emulator/exec/State.h"
#include "ptx/Matrix.h"

#include <span>

namespace gputaint::emu {

struct LaneInput {
  WarpOp Op = WarpOp::Sync;
  uint64_t Value = 0;
  /// Operands b and c of `shfl`.
  uint32_t Selector = 0, Bounds = 0;
};

/// What \p Lane receives. \p Inputs has each lane of the warp. An operation
/// that moves a word sets bit 32 if its source was valid.
uint64_t evaluateCollective(std::span<const LaneInput> Inputs, LaneMask Members,
                            unsigned Lane);

/// Adds the product to each lane's sum.
void multiplyMatrices(std::span<const LaneInput> Inputs);

/// One lane's part of an `mma` or `wmma` instruction, as its registers hold it.
struct Fragments {
  ptx::Product Shape;
  unsigned char A[64], B[64], C[64], D[64];
};

void multiplyFragments(std::span<const LaneInput> Inputs);

} // namespace gputaint::emu

#endif
