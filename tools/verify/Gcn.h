//===- Gcn.h - AMD instructions, from LLVM's disassembler -------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_GCN_H
#define GPUTAINT_TOOLS_VERIFY_GCN_H

#include "common/Architectures.h"

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace gputaint::verify {

struct Gcn {
  /// From the start of what was disassembled.
  uint64_t Offset;
  /// Empty for a word that is no instruction.
  std::string Mnemonic;
  /// With their modifiers, as assembly has them.
  std::vector<std::string> Operands;

  bool is(llvm::StringRef Prefix) const {
    return llvm::StringRef(Mnemonic).starts_with(Prefix);
  }
  llvm::StringRef operand(size_t Index) const {
    return Index < Operands.size() ? llvm::StringRef(Operands[Index]) : "";
  }
  std::optional<uint32_t> number(size_t Index) const;
  /// Where a relative branch leads.
  std::optional<uint64_t> target() const;
};

std::vector<Gcn> disassemble(llvm::StringRef Code, const AmdArchitecture &Chip,
                             bool IsWave32);

} // namespace gputaint::verify

#endif
