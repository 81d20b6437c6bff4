//===- Toolchain.h - Finds clang, the toolkits and gputaint -----*- C++ -*-===//
//
// tools/common/ holds what all the tools share: this search for the programs
// that they run, the translation of gputaint's options into clang's (Flags.h),
// and the handling of errors, files, processes and options.
//
// A tool finds the rest of gputaint from its own path, so an installation can
// be moved. The build folder has the same layout:
//
//   bin/                       gputaint and the three compiler drivers
//   include/                   gputaint.h, and the headers that builds are
//   given lib/                       the plugin, the runtimes and the emulator
//   libexec/gputaint/patch/    the hooks that stand in for ptxas and fatbinary
//   libexec/gputaint/emulate/  stand-ins for the vendors' tools under --emulate
//
// "Toolkit" means a CUDA toolkit or a ROCm installation.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_TOOLCHAIN_H
#define GPUTAINT_TOOLS_COMMON_TOOLCHAIN_H

#include "llvm/Support/Error.h"

#include <cstdint>
#include <filesystem>

namespace gputaint {

/// Returns the root of the installation that the running program belongs to.
std::filesystem::path installPrefix();

/// Returns the clang that can load the plugin: the one that `GPUTAINT_CLANG`
/// names, or else the one that built gputaint, or else one in PATH.
llvm::Expected<std::filesystem::path> findClang();

enum class Vendor : uint8_t { Cuda, Hip };

/// Whether this installation has the runtime and the emulator for \p Which.
bool hasBackEnd(Vendor Which);

/// A CUDA toolkit or a ROCm installation.
struct Toolkit {
  /// Looks in the folder \p Chosen, or if that is empty in the one that
  /// `CUDA_PATH` or `ROCM_PATH` names. If neither names a folder, tries the
  /// toolkit that built gputaint and then the usual places. A CUDA toolkit
  /// before 12.8 or after 13 is an error.
  static llvm::Expected<Toolkit> find(Vendor Which, std::string Chosen = "");

  /// Returns a CUDA toolkit's version as people write it, such as "12.9".
  std::string release() const;

  /// The toolkit's folder, and the one in it that has the vendor's runtime.
  std::filesystem::path Root, Libraries;
  /// A CUDA toolkit's version, from its headers. Both are 0 for ROCm.
  unsigned Major = 0, Minor = 0;
};

/// The names that differ between the vendors.
struct VendorNames {
  /// What messages call the language and the toolkit.
  const char *Language, *Toolkit;
  /// The option and the environment variable that choose a toolkit.
  const char *PathOption, *PathVariable;
  /// Libraries, as `-l` names them: gputaint's runtime, the emulator, and the
  /// vendor's own runtime.
  const char *Runtime, *Emulator, *VendorRuntime;
  /// The architecture of a build that names none.
  const char *DefaultArchitecture;
};
const VendorNames &namesOf(Vendor Which);

} // namespace gputaint

#endif
