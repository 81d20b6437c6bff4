//===- Markers.h - Signs that the pass leaves in machine code ---*- C++ -*-===//
//
// The tools that run after the back end see only machine code. The pass speaks
// to them through markers: instructions that have no effect, but survive code
// generation and carry a 16-bit number. The patch step (tools/patch) looks for
// the places where it must write a wipe, and the verifier (tools/verify) for
// what the pass has done about shared memory.
//
// On NVIDIA a marker is a `pmevent`, and the number is its mask. ptxas turns
// each into exactly one PMTRIG, which does nothing outside a profiler. On AMD a
// marker is a scalar comparison of M0 with the number, and there are no sleds.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_MARKERS_H
#define GPUTAINT_COMMON_ABI_MARKERS_H

#include <cstdint>

namespace gputaint::marker {

/// A sled is a run of SledLength markers before an exit. It reserves room for
/// the wipe of the stack and the registers, which the patch step writes over
/// it. If the markers are StrictSled, a wipe that cannot be complete is an
/// error. A single such marker, in place of a run, asks for the wipe in PTX.
constexpr uint16_t Sled = 0xA5C3, StrictSled = 0xA5C5;
constexpr unsigned SledLength = 256;
/// The most instructions that it takes to wipe all registers and a stack of any
/// size.
constexpr unsigned LongestWipe = 234;
/// The wipe in PTX starts with this marker, and ends with the single sled
/// marker that asked for it.
constexpr uint16_t PtxWipe = 0xA5C6;
/// In mode `erase`, this line of PTX follows each single sled marker. It makes
/// the hook on ptxas warn about the state that the wipe in PTX cannot reach.
constexpr char EraseModeComment[] = "// gputaint: mode erase";

/// This marker starts the wipe of all shared memory that the kernel can reach.
constexpr uint16_t SharedWipe = 0xA5D4;
/// Earlier releases started their wipe of shared memory with this marker. On
/// NVIDIA that wipe missed the variables of other files, and the area that
/// cooperative groups use.
constexpr uint16_t FormerSharedWipe = 0xA5D1;
/// The kernel has no wipe of shared memory, because the analysis found that no
/// secret can reach it.
constexpr uint16_t SharedIsPublic = 0xA5D2;
/// The kernel cannot be wiped in full, and the compiler has printed the reason.
constexpr uint16_t Incomplete = 0xA5D3;

} // namespace gputaint::marker

#endif
