//===- Cubin.h - Rewrites the sleds of a linked cubin -----------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_CUBIN_H
#define GPUTAINT_TOOLS_PATCH_CUBIN_H

#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <string>
#include <vector>

namespace gputaint::patch {

/// Throws UsageError for a file that it cannot read or patch.
class Cubin {
public:
  struct Function {
    std::string Name;
    bool IsKernel = false;
    uint64_t Offset = 0, Size = 0;
    uint32_t RegisterCount = 0, StackBytes = 0;
    bool HasCallers = false;
  };

  explicit Cubin(const std::string &Path);

  /// Each function that has a section of its own, by symbol number.
  const std::map<uint32_t, Function> &functions() const { return Functions; }

  struct Outcome {
    bool Changed = false;
    /// What could not be wiped, and whether the build asked that to be an
    /// error.
    std::vector<std::string> Gaps;
    bool Strict = false;
  };

  /// Patches the file in place.
  Outcome patch();

private:
  void readAttributes(llvm::StringRef Section);
  void patchFunction(const Function &F, Outcome &Result);

  std::string Path;
  std::unique_ptr<llvm::WritableMemoryBuffer> Bytes;
  unsigned Architecture = 0;
  bool Linked = false;
  std::map<uint32_t, Function> Functions;
};

} // namespace gputaint::patch

#endif
