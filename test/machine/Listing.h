//===- Listing.h - A cubin's code, as nvdisasm prints it ----------------------------*- C++ -*-===//
//
// The runner does not decode NVIDIA's binary encodings, which are not documented. It executes the
// text that nvdisasm prints for them.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_LISTING_H
#define GPUTAINT_TEST_MACHINE_LISTING_H

#include "test/machine/Instruction.h"

#include "llvm/ADT/StringMap.h"

#include <string>
#include <vector>

namespace gputaint::machine {

/// The cubin's code sections lie end to end from address CodeBase on, with a Line for each
/// instruction. A line is decoded when it is first executed, so code that never runs costs little
/// and cannot be refused.
class Listing {
public:
  static constexpr uint64_t CodeBase = 1 << 20;

  struct Line {
    Instruction Decoded;
    /// How often warps have issued the instruction in this launch, and with how many lanes in all.
    /// A lane counts even if its guard is false.
    uint64_t Issues = 0, Lanes = 0;
    uint64_t Encoding = 0;
    uint32_t Offset = 0;
    llvm::StringRef Text, Label;
  };

  /// Adds a Line for each instruction of a code section, and returns the section's address.
  uint64_t addSection(llvm::StringRef Name, llvm::ArrayRef<uint8_t> Bytes);
  /// Gives a value to a symbol that an operand may name.
  void define(llvm::StringRef Symbol, uint64_t Address) { Symbols[Symbol] = Address; }
  /// Fills in the text and the labels of the lines from nvdisasm's output for all the sections.
  void read(std::string Disassembly);
  bool isRead() const { return !Text.empty(); }

  Line *find(uint64_t Address) {
    uint64_t Index = (Address - CodeBase) / InstructionBytes;
    return Index < Lines.size() && Address % InstructionBytes == 0 ? &Lines[Index] : nullptr;
  }
  llvm::Error decode(Line &L);
  /// Returns the offset and the text of the instruction at \p Address, for a message.
  std::string describe(uint64_t Address);
  llvm::MutableArrayRef<Line> lines() { return Lines; }

  /// Prints the lines that were issued, each with its issues divided by \p Warps.
  void printProfile(llvm::raw_ostream &OS, uint64_t Warps) const;

private:
  std::optional<uint64_t> evaluate(llvm::StringRef Expression);

  std::string Text;
  std::vector<Line> Lines;
  llvm::StringMap<uint64_t> Symbols;
};

} // namespace gputaint::machine

#endif
