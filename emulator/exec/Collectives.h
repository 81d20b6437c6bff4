//===- Collectives.h - The results of warp-wide operations ------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H
#define GPUTAINT_EMULATOR_EXEC_COLLECTIVES_H

#include "emulator/exec/State.h"

#include <array>

namespace gputaint::emu {

struct LaneInput {
  WarpOp Op = WarpOp::Sync;
  uint64_t Value = 0;
  /// Operands b and c of `shfl`.
  uint32_t Selector = 0, Bounds = 0;
};

/// What \p Lane receives. A shuffle sets bit 32 if its source was in range.
uint64_t evaluateCollective(const std::array<LaneInput, WarpSize> &Inputs,
                            uint32_t Members, unsigned Lane);

} // namespace gputaint::emu

#endif
