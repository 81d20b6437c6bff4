//===- Images.h - Finds the device code in a file ---------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_IMAGES_H
#define GPUTAINT_TOOLS_VERIFY_IMAGES_H

#include "tools/verify/CodeObject.h"
#include "tools/verify/Cubins.h"

namespace gputaint::verify {

struct Contents {
  std::vector<Image> Cubins;
  std::vector<CodeObject> CodeObjects;
  /// PTX, SPIR-V and bitcode, which a driver compiles for itself.
  unsigned PtxImages = 0, OtherImages = 0;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Copies;
};

/// Reads an executable, library, archive, object, fat binary, offload bundle,
/// cubin or AMD code object. The result points into \p File. Throws UsageError
/// for anything else.
Contents readContents(llvm::StringRef File);

} // namespace gputaint::verify

#endif
