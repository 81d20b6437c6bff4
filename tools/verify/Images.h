//===- Images.h - Finds the device code in a file ---------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_IMAGES_H
#define GPUTAINT_TOOLS_VERIFY_IMAGES_H

#include "llvm/Support/MemoryBuffer.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
  bool Linked = false;
  std::vector<Routine> Routines;
};

struct Contents {
  std::vector<Image> Cubins;
  unsigned PtxImages = 0;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Copies;
};

/// Reads an executable, library, archive, object, fat binary or cubin. The
/// result points into \p File. Throws UsageError for anything else.
Contents readContents(llvm::StringRef File);

} // namespace gputaint::verify

#endif
