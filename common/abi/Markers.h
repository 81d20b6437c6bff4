//===- Markers.h - Signs that the pass leaves in machine code ---*- C++ -*-===//
//
// On NVIDIA each is the mask of a `pmevent`, which ptxas keeps one for one as a
// PMTRIG and which does nothing outside a profiler. On AMD it is the constant
// of a scalar comparison with M0, and there are no sleds.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_MARKERS_H
#define GPUTAINT_COMMON_ABI_MARKERS_H

#include <cstdint>

namespace gputaint::marker {

/// A sled is a run of SledLength of one of these before an exit. It is room for
/// the wipe of the stack and registers. With a strict one, an incomplete wipe
/// is an error. A single marker asks for the wipe that is written in PTX.
constexpr uint16_t Sled = 0xA5C3, StrictSled = 0xA5C5;
constexpr unsigned SledLength = 256;
/// This many instructions can wipe every register and a stack of any size.
constexpr unsigned LongestWipe = 234;
/// The wipe that is written in PTX starts with this, and ends with the single
/// sled marker.
constexpr uint16_t PtxWipe = 0xA5C6;
/// In mode `erase`, this line of PTX follows each single marker. It makes the
/// hook on ptxas warn of what the wipe in PTX leaves.
constexpr char EraseModeComment[] = "// gputaint: mode erase";

/// Starts the wipe of all the shared memory that the kernel can reach.
constexpr uint16_t SharedWipe = 0xA5D4;
/// Earlier releases started their wipe so. On NVIDIA it missed other files'
/// variables, and the area that cooperative groups use.
constexpr uint16_t FormerSharedWipe = 0xA5D1;
/// The analysis found that no secret can reach this kernel's shared memory.
constexpr uint16_t SharedIsPublic = 0xA5D2;
/// The compiler has said why this kernel cannot be wiped in full.
constexpr uint16_t Incomplete = 0xA5D3;

} // namespace gputaint::marker

#endif
