//===- Cubin.cpp - The kernels of an NVIDIA cubin -------------------------===//

#include "tools/verify/Cubin.h"

#include "tools/verify/CheckedReader.h"

#include <map>

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::verify {
namespace {

class CubinReader : CheckedReader {
public:
  explicit CubinReader(const ELF64LEFile &File) : File(File) {}

  Expected<Cubin> read() {
    // The earlier layout has the toolkit's release in place of ELF's version.
    constexpr unsigned OldestRelease = 128;
    if (hasEarlierLayout() && File.getHeader().e_version < OldestRelease)
      return createStringError(
          "a cubin comes from a toolkit older than CUDA 12.8");
    auto Sections = checked(File.sections());
    for (auto [Index, Section] : enumerate(Sections))
      if (StringRef Name = checked(File.getSectionName(Section));
          Name.consume_front(".text.")) {
        BySection[Index].Name = Name;
        BySection[Index].Code = contents(File, Section);
      }
    for (const auto &Section : Sections)
      if (Section.sh_type == ELF::SHT_SYMTAB)
        readSymbols(Section);
    for (const auto &Section : Sections)
      if (StringRef Name = checked(File.getSectionName(Section));
          Name == ".nv.info")
        readSizes(contents(File, Section));
      else if (Name.starts_with(".nv.info.") &&
               BySection.contains(Section.sh_info))
        readOwnAttributes(contents(File, Section), BySection[Section.sh_info]);
      else if (Name.starts_with(".rel") && !Name.contains("debug"))
        readRelocations(Section);
      else if (Name.starts_with(".nv.shared.") &&
               BySection.contains(Section.sh_info))
        BySection[Section.sh_info].HasSharedMemory =
            Section.sh_size > reservedShared();

    Result.Architecture = architecture();
    Result.Chip = findArchitecture(NvidiaArchitectures,
                                   &NvidiaArchitecture::Number, architecture());
    Result.Linked = File.getHeader().e_type == ELF::ET_EXEC;
    Result.HasMercury = any_of(Sections, [&](const auto &Section) {
      return checked(File.getSectionName(Section)).starts_with(".nv.capmerc");
    });
    for (auto &[Index, R] : BySection)
      Result.Routines.push_back(std::move(R));
    return finish(std::move(Result));
  }

private:
  /// Whether the ELF header has its earlier layout, which CUDA 12 uses up to
  /// sm_90 and CUDA 13 never uses.
  bool hasEarlierLayout() const {
    return File.getHeader().e_ident[ELF::EI_ABIVERSION] <
           ELF::ELFABIVERSION_CUDA_V2;
  }
  unsigned architecture() const {
    return File.getHeader().e_flags >> (hasEarlierLayout() ? 0 : 8) & 0xff;
  }
  /// Returns the bytes of shared memory that NVIDIA reserves in every kernel.
  uint64_t reservedShared() const { return architecture() >= 90 ? 1024 : 0; }

  /// Calls \p Visit(Tag, Value) for each record of an `.nv.info` section.
  template <typename Fn> void forEachAttribute(StringRef Data, Fn Visit) {
    constexpr uint8_t HasLength = 4;
    for (uint64_t At = 0; At < Data.size();) {
      uint64_t Length = field<uint8_t>(Data, At) == HasLength
                            ? field<uint16_t>(Data, At + 2)
                            : 0;
      Visit(field<uint8_t>(Data, At + 1), slice(Data, At + 4, Length));
      At += 4 + Length;
    }
  }

  void readSymbols(const ELF64LEFile::Elf_Shdr &Table) {
    constexpr uint8_t IsEntry = 0x10;
    auto Symbols = checked(File.symbols(&Table));
    StringRef Names = checked(File.getStringTableForSymtab(Table));
    for (auto [Index, Symbol] : enumerate(Symbols)) {
      Result.Modes.addSymbol(checked(Symbol.getName(Names)));
      auto Found = BySection.find(Symbol.st_shndx);
      if (Symbol.getType() != ELF::STT_FUNC || Found == BySection.end())
        continue;
      Found->second.Functions.push_back(Symbol.st_value);
      Found->second.IsKernel |= (Symbol.st_other & IsEntry) != 0;
      if (Symbol.st_value == 0)
        BySymbol[Index] = &Found->second;
    }
  }

  /// Sets IsReferenced for each routine that \p Section refers to. A routine's
  /// references to itself do not count, since they are only return addresses.
  void readRelocations(const ELF64LEFile::Elf_Shdr &Section) {
    constexpr uint64_t SymbolField = 12;
    uint64_t EntrySize = Section.sh_type == ELF::SHT_REL ? 16 : 24;
    StringRef Data = contents(File, Section);
    auto Owner = BySection.find(Section.sh_info);
    for (uint64_t At = 0; At < Data.size(); At += EntrySize)
      if (auto Target = BySymbol.find(field<uint32_t>(Data, At + SymbolField));
          Target != BySymbol.end())
        Target->second->IsReferenced |=
            Owner == BySection.end() || Target->second != &Owner->second;
  }

  void readSizes(StringRef Data) {
    constexpr uint8_t MinStackSize = 0x12, RegisterCount = 0x2f;
    forEachAttribute(Data, [&](uint8_t Tag, StringRef Value) {
      if (Tag != MinStackSize && Tag != RegisterCount)
        return;
      if (auto K = BySymbol.find(field<uint32_t>(Value, 0));
          K != BySymbol.end())
        (Tag == MinStackSize ? K->second->StackBytes
                             : K->second->RegisterCount) =
            field<uint32_t>(Value, 4);
    });
  }

  void readOwnAttributes(StringRef Data, Routine &R) {
    constexpr uint8_t IndirectBranchTargets = 0x34,
                      RegisterReconfiguration = 0x54;
    forEachAttribute(Data, [&](uint8_t Tag, StringRef Value) {
      R.ChangesRegisterCount |= Tag == RegisterReconfiguration;
      // Each table is the branch's offset, a spare word, a count and the
      // targets.
      for (uint64_t At = 0;
           Tag == IndirectBranchTargets && At < Value.size();) {
        auto Count = field<uint32_t>(Value, At + 8);
        for (At += 12; Count-- != 0 && !hasFailed(); At += 4)
          R.IndirectTargets.push_back(field<uint32_t>(Value, At));
      }
    });
  }

  const ELF64LEFile &File;
  Cubin Result;
  std::map<uint64_t, Routine> BySection;
  std::map<uint64_t, Routine *> BySymbol;
};

} // namespace

Expected<Cubin> readCubin(StringRef Data) {
  Expected<ELF64LEFile> File = openElf(Data);
  if (!File)
    return File.takeError();
  return CubinReader(*File).read();
}

} // namespace gputaint::verify
