//===- Counts.h - What a launch executed, and what it left behind ---------------------*- C++ -*-===//

#ifndef GPUTAINT_TEST_MACHINE_COUNTS_H
#define GPUTAINT_TEST_MACHINE_COUNTS_H

#include "test/machine/Warp.h"

#include "llvm/ADT/DenseSet.h"

namespace gputaint::machine {

/// The traffic of a launch. Its instructions are counted in the lines of the Listing.
struct Counts {
  /// Counts the sectors of one instruction, whose \p Lanes access global memory. Lanes that touch
  /// the same sector share a request for it.
  void noteRequest(const Longs &Addresses, Mask Lanes);

  /// Atomics are those on global memory, and count once for each lane. Accesses to local memory
  /// count once for each warp.
  uint64_t Sectors = 0, Atomics = 0, LocalAccesses = 0;
  llvm::DenseSet<uint64_t> DistinctSectors;
};

/// Counts the on-chip storage that a block wrote, and that is not zero when the block ends. What an
/// earlier kernel left there is not this kernel's residue.
class Residue {
public:
  void noteStore(bool IsShared, const uint8_t *Bytes, unsigned Size);
  /// These are called at the end of each block.
  void addRegisters(const Warp &W);
  void addMemory();

  /// Registers and predicates count once for each lane, and memory is in bytes.
  uint64_t Registers = 0, Uniforms = 0, Predicates = 0, Stack = 0, Shared = 0;

private:
  llvm::DenseSet<uintptr_t> StackStores, SharedStores;
};

} // namespace gputaint::machine

#endif
