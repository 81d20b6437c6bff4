//===- Collectives.h - The results of warp-wide operations ------*- C++ -*-===//
//
// A collective is an operation that several lanes of a warp do together, such
// as a shuffle, a vote or a product of matrices. The Processor gathers each
// lane's input as the lane arrives. When all have, the functions here compute
// the results. They know nothing of scheduling.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H
#define GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H

#include "emulator/exec/State.h"
#include "ptx/Matrix.h"

#include <span>

namespace gputaint::emu {

/// What one lane brings to a collective.
struct LaneInput {
  WarpOp Op = WarpOp::Sync;
  uint64_t Value = 0;
  /// For a shuffle, these are the operands b and c of PTX's `shfl`.
  uint32_t Selector = 0, Bounds = 0;
};

/// Returns the result that \p Lane receives. \p Inputs has an element for every
/// lane of the warp, of which \p Members take part. An operation that moves a
/// word between lanes sets bit 32 of the result if its source was valid.
uint64_t evaluateCollective(std::span<const LaneInput> Inputs, LaneMask Members,
                            unsigned Lane);

/// Does WarpOp::Matrix: adds the product to the Sum of each lane's operands.
void multiplyMatrices(std::span<const LaneInput> Inputs);

/// One lane's part of an `mma` or `wmma` instruction, as its registers hold it.
struct Fragments {
  ptx::Product Shape;
  unsigned char A[64], B[64], C[64], D[64];
};

/// Does WarpOp::Product: sets the D of each lane's Fragments to A B + C.
void multiplyFragments(std::span<const LaneInput> Inputs);

} // namespace gputaint::emu

#endif
