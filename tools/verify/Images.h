//===- Images.h - Finds the device code in a file ---------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_IMAGES_H
#define GPUTAINT_TOOLS_VERIFY_IMAGES_H

#include "tools/verify/CodeObject.h"
#include "tools/verify/Cubins.h"

#include <set>

namespace gputaint::verify {

struct Contents {
  std::vector<Image> Cubins;
  std::vector<CodeObject> CodeObjects;
  /// The architecture of each image of PTX, which a driver compiles for itself.
  std::vector<unsigned> PtxImages;
  /// The same goes for SPIR-V and bitcode.
  unsigned OtherImages = 0;
  /// Whether the file is a linked program or library whose calls to the vendor
  /// do not pass through gputaint's runtime.
  bool LacksRuntime = false;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Copies;
  /// If this is not empty, machine code for other architectures is left out.
  /// The names have no suffixes, such as the `a` of sm_90a.
  std::set<std::string> Wanted;
};

/// Reads an executable, library, archive, object, fat binary, offload bundle,
/// cubin or AMD code object. The result points into \p File. Throws UsageError
/// for anything else.
Contents readContents(llvm::StringRef File, std::set<std::string> Wanted);

} // namespace gputaint::verify

#endif
