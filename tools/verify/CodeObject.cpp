//===- CodeObject.cpp - The kernels of an AMD code object -----------------===//

#include "tools/verify/CodeObject.h"

#include "tools/verify/CheckedReader.h"

#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::verify {
namespace {

/// Returns the value of \p Key in \p Map, which is JSON's null if there is no
/// such key or \p Map is not a map.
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

class CodeObjectReader : CheckedReader {
public:
  explicit CodeObjectReader(const ELF64LEFile &File)
      : File(File), Sections(checked(File.sections())) {}

  Expected<CodeObject> read() {
    unsigned Machine = File.getHeader().e_flags & ELF::EF_AMDGPU_MACH;
    Result.Chip = findArchitecture(AmdArchitectures,
                                   &AmdArchitecture::ElfMachine, Machine);
    if (File.getHeader().e_machine != ELF::EM_AMDGPU || !Result.Chip) {
      fail("a code object is for an architecture whose encodings have not been "
           "checked; those of " +
           architectureNames(AmdArchitectures) + " have");
      return finish(std::move(Result));
    }
    Result.Linked = File.getHeader().e_type == ELF::ET_DYN;

    for (const auto &Section : Sections)
      if (Section.sh_type == ELF::SHT_SYMTAB ||
          Section.sh_type == ELF::SHT_DYNSYM) {
        StringRef Names = checked(File.getStringTableForSymtab(Section));
        for (const auto &Symbol : checked(File.symbols(&Section)))
          Symbols[checked(Symbol.getName(Names))] = &Symbol;
      }
    for (StringRef Name : make_first_range(Symbols))
      Result.Modes.addSymbol(Name);
    for (const auto &Section : Sections)
      if (Section.sh_type == ELF::SHT_NOTE)
        readNotes(contents(File, Section));
    // The loader finds a kernel by its descriptor alone.
    if (size_t(count_if(Symbols, [](const auto &S) {
          return S.first.ends_with(".kd");
        })) != Result.Kernels.size())
      fail("a code object's metadata does not list its kernels");
    for (const auto &Section : Sections)
      if ((Section.sh_flags & ELF::SHF_EXECINSTR) && !hasFailed())
        readFunctions(Section);
    return finish(std::move(Result));
  }

private:
  using Section = ELF64LEFile::Elf_Shdr;

  void failOnMetadata() { fail("a code object's metadata is corrupt"); }

  /// Returns the value of an entry that the metadata must have.
  template <typename T> T required(std::optional<T> Value) {
    if (!Value)
      failOnMetadata();
    return Value.value_or(T());
  }

  /// Reads one MessagePack value as JSON. LLVM 22's msgpack::Document would do
  /// this, but it trusts its input; it can replace this function once it
  /// survives test/verify/Fuzzer.cpp.
  json::Value readValue(msgpack::Reader &From, unsigned Depth = 0) {
    constexpr unsigned MaxDepth = 16;
    msgpack::Object Next;
    if (Depth == MaxDepth || !checked(From.read(Next))) {
      failOnMetadata();
      return nullptr;
    }
    if (Next.Kind == msgpack::Type::UInt)
      return Next.UInt;
    if (Next.Kind == msgpack::Type::String)
      return json::isUTF8(Next.Raw) ? Next.Raw.str() : json::fixUTF8(Next.Raw);
    if (Next.Kind == msgpack::Type::Array) {
      json::Array Items;
      while (Items.size() < Next.Length && !hasFailed())
        Items.push_back(readValue(From, Depth + 1));
      return Items;
    }
    json::Object Entries;
    for (size_t I = 0;
         Next.Kind == msgpack::Type::Map && I < Next.Length && !hasFailed();
         ++I) {
      std::string Key =
          readValue(From, Depth + 1).getAsString().value_or("").str();
      Entries[Key] = readValue(From, Depth + 1);
    }
    return Entries;
  }

  /// Returns the bytes of the symbol \p Name.
  StringRef bytesOf(StringRef Name) {
    auto Found = Symbols.find(Name);
    if (Found == Symbols.end() || Found->second->st_shndx >= Sections.size()) {
      fail("a code object lacks a kernel's symbol");
      return {};
    }
    const Section &In = Sections[Found->second->st_shndx];
    return slice(contents(File, In), Found->second->st_value - In.sh_addr,
                 Found->second->st_size);
  }

  /// Reads the kernels in each note of metadata. A link that is split into
  /// partitions has one note for each partition.
  void readNotes(StringRef Notes) {
    while (!Notes.empty() && !hasFailed()) {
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
    if (hasFailed())
      return;
    if (Result.Linked &&
        Symbols.at(Symbol)->st_value + field<uint64_t>(Descriptor, 16) !=
            Symbols.at(K.Name)->st_value)
      fail("a kernel's descriptor does not lead to its code");
    K.Code = checked(disassemble(Code, *Result.Chip, K.IsWave32));
    KernelEnds[Code.data()] = Code.end();
  }

  /// Disassembles the functions in \p Text. Their symbols may have been
  /// stripped, so they are taken to be all that lies between the kernels.
  void readFunctions(const Section &Text) {
    bool IsWave32 = !Result.Kernels.empty() && Result.Kernels.front().IsWave32;
    StringRef All = contents(File, Text);
    for (const char *At = All.begin(); At < All.end();) {
      auto Next = KernelEnds.lower_bound(At);
      bool IsLast = Next == KernelEnds.end() || Next->first >= All.end();
      append_range(Result.Functions,
                   checked(disassemble(
                       StringRef(At, (IsLast ? All.end() : Next->first) - At),
                       *Result.Chip, IsWave32)));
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

Expected<CodeObject> readCodeObject(StringRef Data) {
  Expected<ELF64LEFile> File = openElf(Data);
  if (!File)
    return File.takeError();
  return CodeObjectReader(*File).read();
}

} // namespace gputaint::verify
