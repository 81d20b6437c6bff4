//===- Files.h - Whole files and temporary folders --------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_COMMON_FILES_H
#define GPUTAINT_TOOLS_COMMON_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gputaint {

/// Reads the whole file at \p Path. The buffer need not end in a zero byte.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(const std::string &Path);

/// Replaces the file at \p Path in one step, so that a failure leaves the old
/// contents as they were.
llvm::Error writeFile(const std::string &Path, llvm::StringRef Contents);

/// A new folder that only this user can read. It is removed with its contents
/// when this object is destroyed, or when the process calls exit() before that.
struct TemporaryFolder {
  /// Ends the process with an error if the folder cannot be made.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  std::string Path;
};

} // namespace gputaint

#endif
