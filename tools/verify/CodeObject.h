//===- CodeObject.h - The kernels of an AMD code object ---------*- C++ -*-===//
//
// A code object is the ELF file that holds AMD's machine code for one
// architecture. It describes each kernel twice: in a descriptor, which the
// hardware reads, and in MessagePack metadata, which the loader reads.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_CODEOBJECT_H
#define GPUTAINT_TOOLS_VERIFY_CODEOBJECT_H

#include "tools/verify/BuildModes.h"
#include "tools/verify/Gcn.h"

namespace gputaint::verify {

struct CodeObject {
  struct Kernel {
    std::string Name;
    std::vector<Gcn> Code;
    /// The counts of registers, from the metadata. Vectors includes
    /// Accumulators, and Scalars includes some special registers.
    uint64_t Vectors = 0, Accumulators = 0, Scalars = 0;
    /// Whether one of the kernel's arguments concerns dynamic shared memory.
    bool NamesDynamicShared = false;
    /// These come from the descriptor. InitialisedScalars counts the scalar
    /// registers that the launch fills in.
    uint32_t SharedBytes = 0, ScratchBytes = 0, InitialisedScalars = 0;
    bool IsWave32 = false, HasDynamicStack = false;
  };

  const AmdArchitecture *Chip = nullptr;
  bool Linked = false;
  BuildModes Modes;
  std::vector<Kernel> Kernels;
  /// The instructions outside the kernels, any of which a kernel may call.
  std::vector<Gcn> Functions;
};

/// Reads and disassembles the code object in \p Data. An architecture that is
/// not in common/Architectures.h is an error.
llvm::Expected<CodeObject> readCodeObject(llvm::StringRef Data);

} // namespace gputaint::verify

#endif
