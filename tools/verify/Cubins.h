//===- Cubins.h - The kernels of an NVIDIA cubin ----------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_CUBINS_H
#define GPUTAINT_TOOLS_VERIFY_CUBINS_H

#include "common/Architectures.h"
#include "tools/verify/Bytes.h"

#include <optional>

namespace gputaint::verify {

/// The code of one section: a kernel with the callees that it alone uses, or a
/// function that was compiled apart.
struct Routine {
  std::string Name;
  llvm::StringRef Code;
  bool IsKernel = false;
  /// Whether code or data holds its address.
  bool IsReferenced = false;
  /// Offsets of the functions in the section, and of jump tables' targets.
  std::vector<uint64_t> Functions, IndirectTargets;
  std::optional<uint32_t> RegisterCount, StackBytes;
  bool ChangesRegisterCount = false, HasSharedMemory = false;
};

struct Image {
  unsigned Architecture = 0;
  /// This is null if the architecture is not in the table.
  const NvidiaArchitecture *Chip = nullptr;
  bool Linked = false, HasMercury = false;
  BuiltFor Purpose;
  std::vector<Routine> Routines;
};

Image readCubin(const llvm::object::ELF64LEFile &File);

} // namespace gputaint::verify

#endif
