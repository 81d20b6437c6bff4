//===- DeviceCode.h - Finds the device code in a file -----------*- C++ -*-===//
//
// Device code lies in containers, which may be nested:
//
//   archive
//     host object, executable or shared library
//       section .nv_fatbin:  fat binaries
//         cubin or PTX, for each architecture
//       section .hip_fatbin: offload bundles, which may be compressed
//         code object, for each architecture
//
// A file may start at any of these levels.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_DEVICECODE_H
#define GPUTAINT_TOOLS_VERIFY_DEVICECODE_H

#include "tools/verify/CodeObject.h"
#include "tools/verify/Cubin.h"

#include "llvm/Support/MemoryBuffer.h"

#include <set>

namespace gputaint::verify {

/// All the device code of one file.
struct DeviceCode {
  std::vector<Cubin> Cubins;
  std::vector<CodeObject> CodeObjects;
  /// The architecture of each entry of PTX. CUDA compiles PTX at run time, so
  /// it cannot be verified.
  std::vector<unsigned> PtxArchitectures;
  /// How many entries of bundles are SPIR-V or bitcode, which cannot be
  /// verified either.
  unsigned UncompiledEntries = 0;
  /// Whether the file is a linked program or library whose calls to the vendor
  /// do not pass through gputaint's runtime.
  bool LacksRuntime = false;
  /// Aligned copies of parts of the file, into which Cubins may point.
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Copies;
};

/// Reads an executable, library, archive, object, fat binary, offload bundle,
/// cubin or AMD code object. The result points into \p File.
///
/// If \p Architectures is not empty, the entries of a container that are for
/// other architectures are skipped unread. The names have no suffixes, such as
/// the `a` of sm_90a.
llvm::Expected<DeviceCode>
readDeviceCode(llvm::StringRef File,
               const std::set<std::string> &Architectures);

} // namespace gputaint::verify

#endif
