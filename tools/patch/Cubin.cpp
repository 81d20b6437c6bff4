//===- Cubin.cpp - A cubin that can be changed in place -------------------===//

#include "tools/patch/Cubin.h"

#include "tools/common/Errors.h"
#include "tools/common/Files.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::patch {

namespace {

constexpr uint8_t EntryPoint = 0x10, SizedAttribute = 4;
constexpr uint8_t MinStackSizeAttribute = 0x12, ExitOffsetsAttribute = 0x1c,
                  RegisterCountAttribute = 0x2f;
constexpr uint64_t MercuryFlag = 0x10000000;

ELF64LEFile open(const WritableMemoryBuffer &Bytes) {
  return ExitOnErr(ELF64LEFile::create(Bytes.getMemBufferRef().getBuffer()));
}

/// Returns \p Part as a writable array. LLVM's reader hands out constant bytes,
/// but they lie in our own writable buffer.
template <typename T> MutableArrayRef<T> writable(ArrayRef<uint8_t> Part) {
  if (!isAddrAligned(Align::Of<T>(), Part.data()))
    exitWithError("a cubin has a misaligned section");
  return {reinterpret_cast<T *>(const_cast<uint8_t *>(Part.data())),
          Part.size() / sizeof(T)};
}

/// Calls \p Visit(Tag, Value) for each record of an `.nv.info` section.
template <typename Fn> void forEachAttribute(ArrayRef<uint8_t> Rest, Fn Visit) {
  constexpr size_t HeaderBytes = 4;
  while (Rest.size() >= HeaderBytes) {
    ArrayRef<uint8_t> Value =
        Rest.drop_front(HeaderBytes)
            .take_front(Rest[0] == SizedAttribute
                            ? support::endian::read16le(&Rest[2])
                            : 0);
    Visit(Rest[1], Value);
    Rest = Rest.drop_front(HeaderBytes + Value.size());
  }
}

} // namespace

Cubin::Cubin(const std::string &Path)
    : Path(Path),
      Bytes(ExitOnErr(errorOrToExpected(WritableMemoryBuffer::getFile(Path)))) {
  const auto &Header = open(*Bytes).getHeader();
  // CUDA 12 uses an earlier layout of the flags up to sm_90.
  unsigned Shift =
      Header.e_ident[ELF::EI_ABIVERSION] < ELF::ELFABIVERSION_CUDA_V2 ? 0 : 8;
  Chip = findArchitecture(NvidiaArchitectures, &NvidiaArchitecture::Number,
                          Header.e_flags >> Shift & 0xff);
  Linked = Header.e_type == ELF::ET_EXEC;
  readSymbols();
  readAttributes();
  findCallers();
}

void Cubin::readSymbols() {
  ELF64LEFile File = open(*Bytes);
  for (const auto &Table : ExitOnErr(File.sections())) {
    if (Table.sh_type != ELF::SHT_SYMTAB)
      continue;
    StringRef Names = ExitOnErr(File.getStringTableForSymtab(Table));
    auto Symbols = ExitOnErr(File.symbols(&Table));
    std::map<uint32_t, Function *> BySection;
    for (auto [Index, Symbol] : enumerate(Symbols)) {
      if (Symbol.getType() != ELF::STT_FUNC || Symbol.isUndefined())
        continue;
      const auto &Section = *ExitOnErr(File.getSection(Symbol.st_shndx));
      StringRef Name = ExitOnErr(Symbol.getName(Names));
      if (ExitOnErr(File.getSectionName(Section)) != (".text." + Name).str())
        continue;
      auto Code =
          writable<Instruction>(ExitOnErr(File.getSectionContents(Section)));
      BySection[Symbol.st_shndx] =
          &(Functions[Index] = {.Name = Name.str(),
                                .IsKernel = (Symbol.st_other & EntryPoint) != 0,
                                .Code = Code,
                                .OwnLength = Code.size()});
    }
    for (const auto &Symbol : Symbols)
      if (auto Owner = BySection.find(Symbol.st_shndx);
          Symbol.getType() == ELF::STT_FUNC && Symbol.st_value != 0 &&
          Owner != BySection.end())
        Owner->second->OwnLength = std::min<size_t>(
            Owner->second->OwnLength, Symbol.st_value / sizeof(Instruction));
  }
}

void Cubin::readAttributes() {
  ELF64LEFile File = open(*Bytes);
  StringMap<Function *> ByName;
  for (auto &[Index, F] : Functions)
    ByName[F.Name] = &F;
  auto ReadSize = [&](uint8_t Tag, ArrayRef<uint8_t> Value) {
    if (Value.size() != 8 ||
        (Tag != RegisterCountAttribute && Tag != MinStackSizeAttribute))
      return;
    ArrayRef<uint32_t> Words = writable<uint32_t>(Value);
    if (auto F = Functions.find(Words[0]); F != Functions.end())
      (Tag == RegisterCountAttribute ? F->second.RegisterCount
                                     : F->second.StackBytes) = Words[1];
  };
  for (const auto &Section : ExitOnErr(File.sections())) {
    StringRef Name = ExitOnErr(File.getSectionName(Section));
    if (Name == ".nv.info")
      forEachAttribute(ExitOnErr(File.getSectionContents(Section)), ReadSize);
    else if (Function *F = Name.consume_front(".nv.info.") ? ByName.lookup(Name)
                                                           : nullptr)
      forEachAttribute(ExitOnErr(File.getSectionContents(Section)),
                       [&](uint8_t Tag, ArrayRef<uint8_t> Value) {
                         if (Tag == ExitOffsetsAttribute)
                           F->Exits = writable<uint32_t>(Value);
                       });
  }
}

/// Sets HasCallers for each function to which a relocation outside its own code
/// refers.
void Cubin::findCallers() {
  ELF64LEFile File = open(*Bytes);
  auto Note = [&](StringRef Section, auto Relocations) {
    for (const auto &R : Relocations)
      if (auto Callee = Functions.find(R.getSymbol(false));
          Callee != Functions.end())
        Callee->second.HasCallers |=
            !Section.ends_with(".text." + Callee->second.Name);
  };
  for (const auto &Section : ExitOnErr(File.sections())) {
    StringRef Name = ExitOnErr(File.getSectionName(Section));
    if (Section.sh_type == ELF::SHT_REL && !Name.contains("debug"))
      Note(Name, ExitOnErr(File.rels(Section)));
    else if (Section.sh_type == ELF::SHT_RELA && !Name.contains("debug"))
      Note(Name, ExitOnErr(File.relas(Section)));
  }
}

/// The Mercury sections come last, so a lower count of sections removes them.
/// Their bytes must stay, since some of them are shared with the module's
/// constants.
void Cubin::removeMercury() {
  auto Sections = ExitOnErr(open(*Bytes).sections());
  auto IsMercury = [](const auto &S) {
    return (S.sh_flags & MercuryFlag) != 0;
  };
  const auto *First = find_if(Sections, IsMercury);
  if (!std::all_of(First, Sections.end(), IsMercury))
    exitWithError("cannot remove the Mercury sections of a cubin, since "
                  "others follow them; build with --gputaint-wipe=ptx");
  support::endian::write16le(Bytes->getBufferStart() +
                                 offsetof(ELF::Elf64_Ehdr, e_shnum),
                             First - Sections.begin());
}

void Cubin::save() const {
  ExitOnErr(writeFile(Path, Bytes->getMemBufferRef().getBuffer()));
}

} // namespace gputaint::patch
