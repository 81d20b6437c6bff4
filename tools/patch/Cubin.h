//===- Cubin.h - A cubin that can be changed in place -----------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_CUBIN_H
#define GPUTAINT_TOOLS_PATCH_CUBIN_H

#include "tools/patch/Wipe.h"

#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <string>

namespace gputaint::patch {

/// Throws UsageError for a file that it cannot read or change.
class Cubin {
public:
  static constexpr uint32_t UnboundedStack = 0xffffffff;

  struct Function {
    std::string Name;
    bool IsKernel = false, HasCallers = false;
    /// Its section, in which the callees that it alone uses follow its own
    /// OwnLength instructions.
    llvm::MutableArrayRef<Instruction> Code;
    size_t OwnLength = 0;
    /// The table of the offsets of its exits.
    llvm::MutableArrayRef<uint32_t> Exits{};
    uint32_t RegisterCount = 0, StackBytes = 0;
  };

  explicit Cubin(const std::string &Path);

  /// Each function that has a section of its own, by symbol number.
  const std::map<uint32_t, Function> &functions() const { return Functions; }
  /// This is null if the architecture is not in the table.
  const NvidiaArchitecture *chip() const { return Chip; }
  bool isLinked() const { return Linked; }

  /// Removes the second form of the code, from which NVIDIA's tools and driver
  /// could regenerate it without the patch.
  void removeMercury();
  void save() const;

private:
  void readSymbols();
  void readAttributes();
  void findCallers();

  std::string Path;
  std::unique_ptr<llvm::WritableMemoryBuffer> Bytes;
  const NvidiaArchitecture *Chip = nullptr;
  bool Linked = false;
  std::map<uint32_t, Function> Functions;
};

} // namespace gputaint::patch

#endif
