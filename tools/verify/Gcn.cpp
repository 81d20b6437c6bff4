//===- Gcn.cpp - AMD instructions, from LLVM's disassembler ---------------===//

#include "tools/verify/Gcn.h"

#include "llvm-c/Disassembler.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CrashRecoveryContext.h"

#include <map>
#include <memory>

using namespace llvm;

namespace gputaint::verify {
namespace {

/// Returns a disassembler, which is kept for later calls, or null if this LLVM
/// has none for \p Chip.
void *disassemblerFor(const AmdArchitecture &Chip, bool IsWave32) {
  using Context = std::unique_ptr<void, decltype(&LLVMDisasmDispose)>;
  static std::map<std::pair<std::string, bool>, Context> Disassemblers;
  auto [Entry, IsNew] = Disassemblers.try_emplace(
      {std::string(Chip.Name), IsWave32}, nullptr, LLVMDisasmDispose);
  if (IsNew) {
    CrashRecoveryContext::Enable();
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    const char *Waves = IsWave32 ? "+wavefrontsize32" : "+wavefrontsize64";
    Entry->second.reset(LLVMCreateDisasmCPUFeatures(
        "amdgcn-amd-amdhsa", Entry->first.first.c_str(),
        Chip.isCDNA() ? "" : Waves, nullptr, 0, nullptr, nullptr));
  }
  return Entry->second.get();
}

} // namespace

std::optional<uint32_t> Gcn::number(size_t Index) const {
  int64_t Value = 0;
  return operand(Index).getAsInteger(0, Value) ? std::nullopt
                                               : std::optional(uint32_t(Value));
}

std::optional<uint64_t> Gcn::target() const {
  std::optional<uint32_t> Words =
      is("s_branch") || is("s_cbranch") ? number(0) : std::nullopt;
  return Words ? std::optional(Offset + 4 + (int64_t(int16_t(*Words)) * 4))
               : std::nullopt;
}

Expected<std::vector<Gcn>>
disassemble(StringRef Code, const AmdArchitecture &Chip, bool IsWave32) {
  void *Context = disassemblerFor(Chip, IsWave32);
  if (!Context)
    return createStringError("this LLVM cannot disassemble " +
                             Twine(Chip.Name));
  std::vector<Gcn> Result;
  for (uint64_t At = 0; At + 4 <= Code.size();) {
    char Text[512] = "";
    size_t Size = 0;
    // LLVM 22's disassembler crashes on some words that are not instructions.
    // This guard can go once test/verify/amd_mutants.cu passes without it.
    if (!CrashRecoveryContext().RunSafely([&] {
          Size = LLVMDisasmInstruction(
              Context, const_cast<uint8_t *>(Code.bytes_begin() + At),
              Code.size() - At, At, Text, sizeof Text);
        }))
      return createStringError(
          "a code object holds an instruction that cannot be read");
    SmallVector<StringRef> Words;
    SplitString(Size ? Text : "", Words, " \t,");
    Gcn &I = Result.emplace_back(Gcn{At, "", {}});
    if (!Words.empty()) {
      I.Mnemonic = Words.front();
      I.Operands.assign(Words.begin() + 1, Words.end());
    }
    At += std::max<size_t>(Size, 4);
  }
  return Result;
}

} // namespace gputaint::verify
