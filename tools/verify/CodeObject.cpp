//===- CodeObject.cpp - The kernels of an AMD code object -----------------===//

#include "tools/verify/CodeObject.h"

#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::verify {
namespace {

[[noreturn]] void corrupt() {
  throw UsageError("a code object's metadata is corrupt");
}

/// LLVM's own document class trusts its input.
json::Value readValue(msgpack::Reader &From, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 16;
  msgpack::Object Next;
  if (Depth == MaxDepth || !orThrow(From.read(Next)))
    corrupt();
  if (Next.Kind == msgpack::Type::UInt)
    return Next.UInt;
  if (Next.Kind == msgpack::Type::String)
    return json::isUTF8(Next.Raw) ? Next.Raw.str() : json::fixUTF8(Next.Raw);
  if (Next.Kind == msgpack::Type::Array) {
    json::Array Items;
    while (Items.size() < Next.Length)
      Items.push_back(readValue(From, Depth + 1));
    return Items;
  }
  json::Object Entries;
  for (size_t I = 0; Next.Kind == msgpack::Type::Map && I < Next.Length; ++I) {
    std::string Key =
        readValue(From, Depth + 1).getAsString().value_or("").str();
    Entries[Key] = readValue(From, Depth + 1);
  }
  return Entries;
}

/// Null if \p Map is none, or lacks \p Key.
const json::Value &entry(const json::Value &Map, StringRef Key) {
  static const json::Value Missing = nullptr;
  const json::Value *Found =
      Map.getAsObject() ? Map.getAsObject()->get(Key) : nullptr;
  return Found ? *Found : Missing;
}

ArrayRef<json::Value> items(const json::Value &List) {
  const json::Array *Array = List.getAsArray();
  return Array ? ArrayRef(Array->data(), Array->size())
               : ArrayRef<json::Value>();
}

template <typename T> T required(std::optional<T> Value) {
  if (!Value)
    corrupt();
  return *Value;
}

class Reader {
public:
  explicit Reader(const ELF64LEFile &File)
      : File(File), Sections(orThrow(File.sections())) {}

  CodeObject read() {
    unsigned Machine = File.getHeader().e_flags & ELF::EF_AMDGPU_MACH;
    Result.Chip = findArchitecture(AmdArchitectures,
                                   &AmdArchitecture::ElfMachine, Machine);
    if (File.getHeader().e_machine != ELF::EM_AMDGPU || !Result.Chip)
      throw UsageError(
          "a code object is for an architecture whose encodings have not been "
          "checked; those of " +
          architectureNames(AmdArchitectures) + " have");
    Result.Linked = File.getHeader().e_type == ELF::ET_DYN;

    for (const auto &Section : Sections)
      if (Section.sh_type == ELF::SHT_SYMTAB ||
          Section.sh_type == ELF::SHT_DYNSYM) {
        StringRef Names = orThrow(File.getStringTableForSymtab(Section));
        for (const auto &Symbol : orThrow(File.symbols(&Section)))
          Symbols[orThrow(Symbol.getName(Names))] = &Symbol;
      }
    for (StringRef Name : make_first_range(Symbols))
      Result.Purpose.addSymbol(Name);
    for (const auto &Section : Sections)
      if (Section.sh_type == ELF::SHT_NOTE)
        readNotes(contents(Section));
    // The loader finds a kernel by its descriptor alone.
    if (size_t(count_if(Symbols, [](const auto &S) {
          return S.first.ends_with(".kd");
        })) != Result.Kernels.size())
      throw UsageError("a code object's metadata does not list its kernels");
    for (const auto &Section : Sections)
      if (Section.sh_flags & ELF::SHF_EXECINSTR)
        readFunctions(Section);
    return std::move(Result);
  }

private:
  using Section = ELF64LEFile::Elf_Shdr;

  StringRef contents(const Section &Of) const {
    return toStringRef(orThrow(File.getSectionContents(Of)));
  }

  StringRef bytesOf(StringRef Name) const {
    auto Found = Symbols.find(Name);
    if (Found == Symbols.end() || Found->second->st_shndx >= Sections.size())
      throw UsageError("a code object lacks a kernel's symbol");
    const Section &In = Sections[Found->second->st_shndx];
    return slice(contents(In), Found->second->st_value - In.sh_addr,
                 Found->second->st_size);
  }

  /// A link that is split into partitions has one note for each.
  void readNotes(StringRef Notes) {
    while (!Notes.empty()) {
      uint64_t Start = 12 + alignTo(field<uint32_t>(Notes, 0), 4);
      StringRef Body = slice(Notes, Start, field<uint32_t>(Notes, 4));
      if (field<uint32_t>(Notes, 8) == ELF::NT_AMDGPU_METADATA) {
        msgpack::Reader From(Body);
        json::Value Metadata = readValue(From);
        for (const json::Value &Kernel :
             items(entry(Metadata, "amdhsa.kernels")))
          readKernel(Kernel);
      }
      Notes = Notes.substr(Start + alignTo(Body.size(), 4));
    }
  }

  void readKernel(const json::Value &Metadata) {
    CodeObject::Kernel &K = Result.Kernels.emplace_back();
    auto Number = [&](StringRef Key) {
      return required(entry(Metadata, Key).getAsUINT64());
    };
    StringRef Symbol = required(entry(Metadata, ".symbol").getAsString());
    K.Name = Symbol.rsplit('.').first;
    K.Vectors = Number(".vgpr_count");
    K.Accumulators = Result.Chip->isCDNA() ? Number(".agpr_count") : 0;
    K.Scalars = Number(".sgpr_count");
    for (const json::Value &Argument : items(entry(Metadata, ".args")))
      K.NamesDynamicShared |=
          required(entry(Argument, ".value_kind").getAsString())
              .contains("dynamic_");

    StringRef Descriptor = bytesOf(Symbol), Code = bytesOf(K.Name);
    auto Setup = field<uint32_t>(Descriptor, 52);
    auto Properties = field<uint16_t>(Descriptor, 56);
    K.SharedBytes = field<uint32_t>(Descriptor, 0);
    K.ScratchBytes = field<uint32_t>(Descriptor, 4);
    // The user registers, the block's index and size, and the scratch offset.
    K.InitialisedScalars = (Setup >> 1 & 31) + popcount(Setup & 0x781);
    K.IsWave32 = Properties >> 10 & 1;
    K.HasDynamicStack = Properties >> 11 & 1;
    if (Result.Linked &&
        Symbols.at(Symbol)->st_value + field<uint64_t>(Descriptor, 16) !=
            Symbols.at(K.Name)->st_value)
      throw UsageError("a kernel's descriptor does not lead to its code");
    K.Code = disassemble(Code, *Result.Chip, K.IsWave32);
    KernelEnds[Code.data()] = Code.end();
  }

  /// Local symbols may have been stripped, so this is what lies between
  /// kernels.
  void readFunctions(const Section &Text) {
    bool IsWave32 = !Result.Kernels.empty() && Result.Kernels.front().IsWave32;
    StringRef All = contents(Text);
    for (const char *At = All.begin(); At < All.end();) {
      auto Next = KernelEnds.lower_bound(At);
      bool IsLast = Next == KernelEnds.end() || Next->first >= All.end();
      append_range(
          Result.Functions,
          disassemble(StringRef(At, (IsLast ? All.end() : Next->first) - At),
                      *Result.Chip, IsWave32));
      At = IsLast ? All.end() : std::max(Next->second, Next->first + 4);
    }
  }

  const ELF64LEFile &File;
  ELF64LEFile::Elf_Shdr_Range Sections;
  std::map<StringRef, const ELF64LEFile::Elf_Sym *> Symbols;
  std::map<const char *, const char *> KernelEnds;
  CodeObject Result;
};

} // namespace

CodeObject readCodeObject(const ELF64LEFile &File) {
  return Reader(File).read();
}

} // namespace gputaint::verify
