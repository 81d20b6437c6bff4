//===- Gcn.h - AMD instructions, from LLVM's disassembler -------*- C++ -*-===//
//
// GCN is the name that LLVM uses for the machine code of all AMD's GPUs. An
// instruction is kept as the text that the disassembler prints, since LLVM does
// not install the headers that name its opcodes.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_GCN_H
#define GPUTAINT_TOOLS_VERIFY_GCN_H

#include "common/Architectures.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace gputaint::verify {

/// One instruction.
struct Gcn {
  /// The offset in bytes from the start of the code that was disassembled.
  uint64_t Offset;
  /// This is empty for a word that is not an instruction.
  std::string Mnemonic;
  /// The operands and modifiers, as they are written in assembly.
  std::vector<std::string> Operands;

  /// Whether the mnemonic starts with \p Prefix.
  bool is(llvm::StringRef Prefix) const {
    return llvm::StringRef(Mnemonic).starts_with(Prefix);
  }
  llvm::StringRef operand(size_t Index) const {
    return Index < Operands.size() ? llvm::StringRef(Operands[Index]) : "";
  }
  /// Returns the operand at \p Index if it is a constant.
  std::optional<uint32_t> number(size_t Index) const;
  /// Returns the offset to which a relative branch leads, or std::nullopt for
  /// any other instruction.
  std::optional<uint64_t> target() const;
};

llvm::Expected<std::vector<Gcn>>
disassemble(llvm::StringRef Code, const AmdArchitecture &Chip, bool IsWave32);

} // namespace gputaint::verify

#endif
