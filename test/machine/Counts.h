//===- Counts.h - What a launch executed, and what it left behind -------------------*- C++ -*-===//
//
// The runner measures two things that need a card otherwise. Counts is the memory traffic that
// tracking adds to, and Residue is the data that erasure should have removed.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_COUNTS_H
#define GPUTAINT_TEST_MACHINE_COUNTS_H

#include "test/machine/Warp.h"

#include "llvm/ADT/DenseSet.h"

namespace gputaint::machine {

/// The memory traffic of one launch. Its instructions are counted in the lines of the Listing.
struct Counts {
  /// Counts the 32-byte sectors that one instruction requests, whose \p Lanes access global memory.
  /// Lanes that touch the same sector share one request.
  void noteRequest(const Longs &Addresses, Mask Lanes);

  /// Atomics counts the atomic operations on global memory, once for each lane. LocalAccesses
  /// counts the accesses to local memory, once for each warp.
  uint64_t Sectors = 0, Atomics = 0, LocalAccesses = 0;
  llvm::DenseSet<uint64_t> DistinctSectors;
};

/// Counts the on-chip storage that a block wrote, and that is not zero when the block ends. What an
/// earlier kernel left there is not this kernel's residue.
class Residue {
public:
  void noteStore(bool IsShared, const uint8_t *Bytes, unsigned Size);
  /// These add what a block has left in the registers of \p W, and in shared memory and the stacks.
  /// Grid calls them at the end of each block.
  void addRegisters(const Warp &W);
  void addMemory();

  /// The totals. Registers and predicates count once for each lane, and memory is counted in bytes.
  uint64_t Registers = 0, Uniforms = 0, Predicates = 0, Stack = 0, Shared = 0;

private:
  llvm::DenseSet<uintptr_t> StackStores, SharedStores;
};

} // namespace gputaint::machine

#endif
