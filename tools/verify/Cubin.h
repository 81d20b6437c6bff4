//===- Cubin.h - The kernels of an NVIDIA cubin -----------------*- C++ -*-===//
//
// A cubin is the ELF file in which NVIDIA's tools keep the machine code for one
// architecture. Each kernel has a section `.text.NAME`, and the `.nv.info`
// sections have its register count, stack size and jump tables.
//
// The patch step has its own reader of cubins on purpose, so that one mistake
// cannot both spoil a wipe and hide the damage.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_CUBIN_H
#define GPUTAINT_TOOLS_VERIFY_CUBIN_H

#include "common/Architectures.h"
#include "tools/verify/BuildModes.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace gputaint::verify {

/// The code of one section: a kernel with the callees that it alone uses, or a
/// function that was compiled apart.
struct Routine {
  std::string Name;
  llvm::StringRef Code;
  bool IsKernel = false;
  /// Whether other code or data holds the routine's address, so that it may be
  /// called.
  bool IsReferenced = false;
  /// Offsets of the functions in the section, and of jump tables' targets.
  std::vector<uint64_t> Functions, IndirectTargets;
  /// These are std::nullopt if the cubin does not state them.
  std::optional<uint32_t> RegisterCount, StackBytes;
  bool ChangesRegisterCount = false, HasSharedMemory = false;
};

struct Cubin {
  /// The number in the architecture's name, such as 90.
  unsigned Architecture = 0;
  /// This is null if the architecture is not in common/Architectures.h.
  const NvidiaArchitecture *Chip = nullptr;
  /// Mercury is a second form of the code, from which NVIDIA's software can
  /// regenerate the machine code and so undo a patch.
  bool Linked = false, HasMercury = false;
  BuildModes Modes;
  std::vector<Routine> Routines;
};

/// Reads the cubin in \p Data, into which the result points.
llvm::Expected<Cubin> readCubin(llvm::StringRef Data);

} // namespace gputaint::verify

#endif
