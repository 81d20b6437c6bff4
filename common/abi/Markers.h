//===- Markers.h - Signs that the pass leaves in machine code ---*- C++ -*-===//
//
// On NVIDIA each is the mask of a `pmevent`, which ptxas keeps one for one as a
// PMTRIG and which does nothing outside a profiler. On AMD it is the constant
// of an `s_cmpk_eq_u32` with M0, and there are no sleds.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_MARKERS_H
#define GPUTAINT_COMMON_ABI_MARKERS_H

#include <cstdint>

namespace gputaint::marker {

/// A run of SledLength of one of these, before an exit, is room for the wipe of
/// the stack and registers. With a strict one, an incomplete wipe is an error.
constexpr uint16_t Sled = 0xA5C3, StrictSled = 0xA5C5;
constexpr unsigned SledLength = 256;
/// Enough instructions for 255 registers and a stack.
constexpr unsigned LongestWipe = 216;

/// From this architecture on, tools regenerate machine code and undo patches.
/// A sled there is one marker, which is expanded in the PTX.
constexpr unsigned FirstUnpatchable = 100;

/// Starts the wipe of shared memory.
constexpr uint16_t SharedWipe = 0xA5D1;
/// The analysis found that no secret can reach this kernel's shared memory.
constexpr uint16_t SharedIsPublic = 0xA5D2;
/// The compiler has said why this kernel cannot be wiped in full.
constexpr uint16_t Incomplete = 0xA5D3;

} // namespace gputaint::marker

#endif
