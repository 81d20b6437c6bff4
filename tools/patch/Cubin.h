//===- Cubin.h - A cubin that can be changed in place -----------*- C++ -*-===//
//
// A cubin is the ELF file in which NVIDIA's tools keep the machine code for one
// architecture. The patch step never moves anything in it: it overwrites
// instructions and table entries, and writes the same bytes back.
//
// The verifier has its own reader of cubins on purpose, so that one mistake
// cannot both spoil a wipe and hide the damage.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_PATCH_CUBIN_H
#define GPUTAINT_TOOLS_PATCH_CUBIN_H

#include "tools/patch/Wipe.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <string>

namespace gputaint::patch {

/// A cubin in memory. A file that cannot be read or changed ends the process
/// with an error.
class Cubin {
public:
  /// The stack size that a cubin states if it is not known, as with recursion.
  static constexpr uint32_t UnboundedStack = 0xffffffff;

  struct Function {
    std::string Name;
    bool IsKernel = false, HasCallers = false;
    /// The instructions of the function's section. The first OwnLength are its
    /// own, and those of the callees that it alone uses follow.
    llvm::MutableArrayRef<Instruction> Code;
    size_t OwnLength = 0;
    /// The cubin's table of the function's exits, as byte offsets into Code.
    llvm::MutableArrayRef<uint32_t> Exits{};
    uint32_t RegisterCount = 0, StackBytes = 0;
  };

  explicit Cubin(const std::string &Path);

  /// Returns each function that has a section of its own, by its symbol's
  /// index.
  const std::map<uint32_t, Function> &functions() const { return Functions; }
  /// Returns the architecture, or null if it is not in common/Architectures.h.
  const NvidiaArchitecture *chip() const { return Chip; }
  /// Whether the register counts and stack sizes are final.
  bool isLinked() const { return Linked; }

  /// Removes the "Mercury" sections, which a cubin has from sm_100 on. They
  /// hold a second form of the code, from which NVIDIA's software could
  /// regenerate the machine code without the patch.
  void removeMercury();
  /// Writes the cubin back to the file that it came from.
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
