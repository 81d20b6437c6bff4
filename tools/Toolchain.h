//===- Toolchain.h - Finds clang, the CUDA toolkit and gputaint -*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_TOOLCHAIN_H
#define GPUTAINT_TOOLS_TOOLCHAIN_H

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

struct CudaToolkit {
  /// Tries \p Chosen alone if it is not empty, and so for `CUDA_PATH`.
  static CudaToolkit find(std::string Chosen);

  std::filesystem::path Root, Libraries;
};

} // namespace gputaint

#endif
