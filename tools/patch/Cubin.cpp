//===- Cubin.cpp - Rewrites the sleds of a linked cubin -------------------===//

#include "tools/patch/Cubin.h"

#include "common/abi/Markers.h"
#include "tools/common/Errors.h"
#include "tools/patch/Wipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Endian.h"

#include <cstring>

using namespace llvm;
using support::endian::read16le;
using support::endian::read32le;
using support::endian::read64le;

namespace gputaint::patch {

namespace {

constexpr uint8_t EntryPoint = 0x10, SizedAttribute = 4;
constexpr uint8_t MinStackSizeAttribute = 0x12, RegisterCountAttribute = 0x2f;
constexpr uint32_t UnboundedStack = 0xffffffff;
constexpr unsigned CheckedArchitectures[] = {75, 80, 86, 87, 88, 89, 90};

/// An unpredicated PMTRIG.
uint64_t markerWord(uint16_t Mask) { return uint64_t(Mask) << 32 | 0x7801; }

} // namespace

Cubin::Cubin(const std::string &Path)
    : Path(Path),
      Bytes(orThrow(errorOrToExpected(WritableMemoryBuffer::getFile(Path)))) {
  auto File = orThrow(
      object::ELF64LEFile::create(Bytes->getMemBufferRef().getBuffer()));
  Architecture = File.getHeader().e_flags >> 8 & 0xff;
  Linked = File.getHeader().e_type == ELF::ET_EXEC;
  auto Sections = orThrow(File.sections());
  for (const auto &Table : Sections) {
    if (Table.sh_type != ELF::SHT_SYMTAB)
      continue;
    StringRef Names = orThrow(File.getStringTableForSymtab(Table));
    auto Symbols = orThrow(File.symbols(&Table));
    for (auto [Index, Symbol] : enumerate(Symbols)) {
      if (Symbol.getType() != ELF::STT_FUNC || Symbol.isUndefined())
        continue;
      const auto &Section = *orThrow(File.getSection(Symbol.st_shndx));
      StringRef Name = orThrow(Symbol.getName(Names));
      if (orThrow(File.getSectionName(Section)) == (".text." + Name).str())
        Functions[Index] = {Name.str(), (Symbol.st_other & EntryPoint) != 0,
                            Section.sh_offset,
                            orThrow(File.getSectionContents(Section)).size()};
    }
  }
  auto NoteCallers = [&](StringRef Section, auto Relocations) {
    for (const auto &R : Relocations)
      if (auto Callee = Functions.find(R.getSymbol(false));
          Callee != Functions.end())
        Callee->second.HasCallers |=
            !Section.ends_with(".text." + Callee->second.Name);
  };
  for (const auto &Section : Sections) {
    StringRef Name = orThrow(File.getSectionName(Section));
    if (Name == ".nv.info")
      readAttributes(toStringRef(orThrow(File.getSectionContents(Section))));
    else if (Section.sh_type == ELF::SHT_REL && !Name.contains("debug"))
      NoteCallers(Name, orThrow(File.rels(Section)));
    else if (Section.sh_type == ELF::SHT_RELA && !Name.contains("debug"))
      NoteCallers(Name, orThrow(File.relas(Section)));
  }
}

void Cubin::readAttributes(StringRef Section) {
  while (Section.size() >= 4) {
    size_t Size =
        Section[0] == SizedAttribute ? read16le(Section.data() + 2) : 0;
    StringRef Value = Section.substr(4, Size);
    if (auto F = Value.size() == 8 ? Functions.find(read32le(Value.data()))
                                   : Functions.end();
        F != Functions.end()) {
      if (Section[1] == RegisterCountAttribute)
        F->second.RegisterCount = read32le(Value.data() + 4);
      else if (Section[1] == MinStackSizeAttribute)
        F->second.StackBytes = read32le(Value.data() + 4);
    }
    Section = Section.substr(4 + Size);
  }
}

void Cubin::patchFunction(const Function &F, Outcome &Result) {
  std::string Name = demangle(F.Name);
  MutableArrayRef<char> Code = Bytes->getBuffer().slice(F.Offset, F.Size);
  size_t Count = Code.size() / sizeof(Instruction);
  auto WordAt = [&](size_t I) {
    return read64le(&Code[I * sizeof(Instruction)]);
  };
  SmallVector<std::pair<size_t, size_t>> Sleds;
  for (size_t I = 0; I < Count; ++I) {
    uint64_t Word = WordAt(I);
    if (Word != markerWord(marker::Sled) &&
        Word != markerWord(marker::StrictSled))
      continue;
    Result.Strict |= Word == markerWord(marker::StrictSled);
    size_t First = I;
    while (I + 1 < Count && WordAt(I + 1) == Word)
      ++I;
    // ptxas may move a sled's first markers ahead of a point of reconvergence.
    size_t Length = I + 1 - First;
    if (Length > marker::SledLength - marker::LongestWipe &&
        Length < marker::LongestWipe)
      throw UsageError("ptxas has broken up the erasure sled of '" + Name +
                       "'");
    if (Length >= marker::LongestWipe)
      Sleds.push_back({First, Length});
  }
  if (Sleds.empty() || (!F.IsKernel && !F.HasCallers))
    return;

  if (!is_contained(CheckedArchitectures, Architecture) || !Linked ||
      (F.IsKernel && (F.RegisterCount < 3 || F.RegisterCount > 255)))
    throw UsageError("cannot erase the registers of '" + Name +
                     "': this is not a linked cubin for sm_75 to sm_90");
  if (!F.IsKernel)
    return Result.Gaps.push_back(
        "function '" + Name +
        "' can end a thread, and has no register count of its own");
  if (F.StackBytes == UnboundedStack)
    Result.Gaps.push_back("kernel '" + Name +
                          "' has a stack of unknown size, as with recursion");
  Result.Changed = true;
  for (auto [First, Length] : Sleds)
    std::memcpy(&Code[First * sizeof(Instruction)],
                assembleWipe(Architecture, F.RegisterCount,
                             F.StackBytes == UnboundedStack ? 0 : F.StackBytes,
                             Length)
                    .data(),
                Length * sizeof(Instruction));
}

Cubin::Outcome Cubin::patch() {
  Outcome Result;
  if (Architecture >= marker::FirstUnpatchable)
    return Result;
  for (const auto &[Index, F] : Functions)
    patchFunction(F, Result);
  if (Result.Changed)
    writeFile(Path, Bytes->getMemBufferRef().getBuffer());
  return Result;
}

} // namespace gputaint::patch
