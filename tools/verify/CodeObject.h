//===- CodeObject.h - The kernels of an AMD code object ---------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_CODEOBJECT_H
#define GPUTAINT_TOOLS_VERIFY_CODEOBJECT_H

#include "tools/verify/Bytes.h"
#include "tools/verify/Gcn.h"

namespace gputaint::verify {

struct CodeObject {
  struct Kernel {
    std::string Name;
    std::vector<Gcn> Code;
    /// From the metadata. Vectors includes Accumulators, and Scalars some
    /// special registers.
    uint64_t Vectors = 0, Accumulators = 0, Scalars = 0;
    bool NamesDynamicShared = false;
    /// From the descriptor, which the hardware reads.
    uint32_t SharedBytes = 0, ScratchBytes = 0, InitialisedScalars = 0;
    bool IsWave32 = false, HasDynamicStack = false;
  };

  const AmdArchitecture *Chip = nullptr;
  bool Linked = false;
  BuiltFor Purpose;
  std::vector<Kernel> Kernels;
  /// All the other code.
  std::vector<Gcn> Functions;
};

/// Throws UsageError for an architecture that has not been checked.
CodeObject readCodeObject(const llvm::object::ELF64LEFile &File);

} // namespace gputaint::verify

#endif
