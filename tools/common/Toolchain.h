//===- Toolchain.h - Finds clang, the toolkits and gputaint -----*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_COMMON_TOOLCHAIN_H
#define GPUTAINT_TOOLS_COMMON_TOOLCHAIN_H

#include <cstdint>
#include <filesystem>
#include <stdexcept>

namespace gputaint {

/// Something that the user has to mend. The message says how.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The tree that the running program is in, which may have been moved.
std::filesystem::path installPrefix();

/// `GPUTAINT_CLANG`, the one that gputaint was built with, or one on the path.
std::filesystem::path findClang();

struct TemporaryFolder {
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  std::string Path;
};

enum class Vendor : uint8_t { Cuda, Hip };

/// Whether this installation has the runtime and the emulator for it.
bool hasBackEnd(Vendor Which);

/// A CUDA toolkit or a ROCm.
struct Toolkit {
  /// Tries \p Chosen alone if it is not empty, and so for `CUDA_PATH` or
  /// `ROCM_PATH`. Refuses a CUDA toolkit before 12.8, or after 13.
  static Toolkit find(Vendor Which, std::string Chosen = "");

  /// Returns a CUDA toolkit's version as people write it, such as "12.9".
  std::string release() const;

  std::filesystem::path Root, Libraries;
  /// A CUDA toolkit's version, from its headers. Both are 0 for a ROCm.
  unsigned Major = 0, Minor = 0;
};

/// What is spelled differently for each vendor.
struct VendorNames {
  const char *Language, *Toolkit, *PathOption, *PathVariable;
  const char *Runtime, *Emulator, *VendorRuntime, *DefaultArchitecture;
};
const VendorNames &namesOf(Vendor Which);

} // namespace gputaint

#endif
