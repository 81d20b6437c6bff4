//===- Archives.h - The members of a static library -------------*- C++ -*-===//
//
// This header needs LLVM's shared library, so the compiler drivers cannot use
// it.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_ARCHIVES_H
#define GPUTAINT_TOOLS_COMMON_ARCHIVES_H

#include "llvm/Object/Archive.h"

#include <vector>

namespace gputaint {

/// Returns the contents of each member of \p Archive. They point into it, and
/// are aligned to two bytes only.
inline llvm::Expected<std::vector<llvm::MemoryBufferRef>>
membersOf(llvm::StringRef Archive) {
  std::unique_ptr<llvm::object::Archive> File;
  if (llvm::Error Failure =
          llvm::object::Archive::create({Archive, ""}).moveInto(File))
    return Failure;
  llvm::Error BadHeader = llvm::Error::success();
  std::vector<llvm::MemoryBufferRef> Members;
  for (const llvm::object::Archive::Child &Member : File->children(BadHeader))
    if (llvm::Error Failure =
            Member.getMemoryBufferRef().moveInto(Members.emplace_back()))
      return joinErrors(std::move(Failure), std::move(BadHeader));
  if (BadHeader)
    return BadHeader;
  return Members;
}

} // namespace gputaint

#endif
