//===- Cubin.cpp - Loads a cubin as the driver would ------------------------------------------===//

#include "test/machine/Cubin.h"

#include "emulator/device/Heap.h"
#include "test/machine/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using support::endian::read16le;

namespace gputaint::machine {

namespace {

using Section = object::ELF64LE::Shdr;
using Symbol = object::ELF64LE::Sym;

/// Undefined functions get addresses from here on, below all code.
constexpr uint64_t ExternalBase = 1 << 12;
/// The bank that holds `__constant__` variables.
constexpr unsigned UserBank = 3;

/// The records of the `.nv.info` sections that the runner needs.
enum Attribute : uint8_t {
  MaxThreads = 0x05,
  ParameterBank = 0x0a,
  RequiredThreads = 0x10,
  FrameSize = 0x11,
  MinStackSize = 0x12,
  Parameter = 0x17,
  RegisterCount = 0x2f,
  LargeParameter = 0x45,
};

uint8_t *onHost(uint64_t Address) { return emu::untagged(reinterpret_cast<uint8_t *>(Address)); }

/// Returns the most threads that a block can have if each needs this many \p Registers. The block
/// must fit in the register file, which gives each warp its registers in steps of eight.
uint32_t threadsThatFit(uint32_t Registers) {
  constexpr uint32_t RegistersPerQuarter = 512, QuarterThreads = 4 * 32;
  return RegistersPerQuarter / alignTo(std::max(Registers, 1U), 8) * QuarterThreads;
}

} // namespace

class Cubin::Loader {
public:
  Loader(Cubin &Out, const object::ELF64LEFile &File) : Out(Out), File(File) {}

  Error load(emu::Heap &Memory) {
    if (Error Failure = readSections())
      return Failure;
    if (Error Failure = placeData(Memory))
      return Failure;
    if (Error Failure = readSymbols())
      return Failure;
    for (const Part &P : Parts) {
      if (P.Name.starts_with(".nv.info"))
        readAttributes(P);
      else if (Error Failure = relocate(P))
        return Failure;
      attachToKernels(P);
    }
    return Error::success();
  }

private:
  struct Part {
    const Section *Header;
    StringRef Name;
    ArrayRef<uint8_t> Bytes;
    uint64_t Address = 0;

    bool isData() const {
      return Name.starts_with(".nv.global") || Name.starts_with(".nv.constant");
    }
  };

  Error readSections() {
    Expected<ArrayRef<Section>> Headers = File.sections();
    if (!Headers)
      return Headers.takeError();
    for (const Section &Header : *Headers) {
      Part &P = Parts.emplace_back(&Header);
      if (Error Failure = File.getSectionName(Header).moveInto(P.Name))
        return Failure;
      bool IsEmpty = Header.sh_type == ELF::SHT_NOBITS || P.Name == ".nv.global" ||
                     P.Name.starts_with(".nv.shared");
      if (!IsEmpty)
        if (Error Failure = File.getSectionContents(Header).moveInto(P.Bytes))
          return Failure;
      if (P.Name.starts_with(".text."))
        P.Address = Out.Code.addSection(P.Name, P.Bytes);
    }
    return Error::success();
  }

  Error placeData(emu::Heap &Memory) {
    auto Data = make_filter_range(Parts, [](const Part &P) { return P.isData(); });
    uint64_t Size = 0;
    for (Part &P : Data) {
      P.Address = alignTo(Size, std::max<uint64_t>(P.Header->sh_addralign, 256));
      Size = P.Address + P.Header->sh_size;
    }
    if (Size == 0)
      return Error::success();
    Out.Storage = Memory.allocate(Size, emu::Heap::Kind::Variables);
    if (Out.Storage == 0)
      return createStringError("out of memory for device variables");
    std::fill_n(onHost(Out.Storage), Size, 0);
    for (Part &P : Data) {
      P.Address += Out.Storage;
      copy(P.Bytes, onHost(P.Address));
    }
    return Error::success();
  }

  Error readSymbols() {
    auto Table = find_if(Parts, [](const Part &P) { return P.Header->sh_type == ELF::SHT_SYMTAB; });
    if (Table == Parts.end())
      return createStringError("the cubin has no symbols");
    ArrayRef<Symbol> Entries;
    StringRef Strings;
    if (Error Failure = File.symbols(Table->Header).moveInto(Entries))
      return Failure;
    if (Error Failure = File.getStringTableForSymtab(*Table->Header).moveInto(Strings))
      return Failure;
    for (const Symbol &Entry : Entries) {
      auto &[Name, Address] = Symbols.emplace_back();
      if (Error Failure = Entry.getName(Strings).moveInto(Name))
        return Failure;
      Address = define(Name, Entry);
    }
    return Error::success();
  }

  /// Records the symbol \p Name as a kernel, a variable or an undefined function. Returns its
  /// address, or zero if it has none.
  uint64_t define(StringRef Name, const Symbol &Entry) {
    constexpr uint8_t IsKernel = 0x10;
    uint64_t Address = 0;
    if (Entry.isUndefined() && Entry.getType() == ELF::STT_FUNC) {
      Address = ExternalBase + (Out.Externals.size() * InstructionBytes);
      Out.Externals.push_back(Name);
    } else if (Entry.st_shndx < Parts.size() && Parts[Entry.st_shndx].Address != 0) {
      Address = Parts[Entry.st_shndx].Address + Entry.st_value;
      if (Parts[Entry.st_shndx].isData()) {
        Out.Variables[Name] = {Address, Entry.st_size};
      } else if ((Entry.st_other & IsKernel) != 0) {
        Kernel &K = Out.Kernels[Name];
        K.Entry = Address;
        K.Info.Name = Name;
        K.Info.WarpSize = emu::NVIDIAWarpSize;
        K.Info.MaxThreads = emu::MaxBlockThreads;
      }
    } else {
      return 0;
    }
    Out.Code.define(Name, Address);
    return Address;
  }

  /// Applies \p P if it holds relocations for data. Those for code need not be applied, because
  /// nvdisasm prints them as expressions, which Listing evaluates.
  Error relocate(const Part &P) {
    constexpr uint32_t Address64 = 2, GenericAddress64 = 4;
    bool HasAddends = P.Header->sh_type == ELF::SHT_RELA;
    if ((!HasAddends && P.Header->sh_type != ELF::SHT_REL) || P.Header->sh_info >= Parts.size() ||
        !Parts[P.Header->sh_info].isData())
      return Error::success();
    const Part &Target = Parts[P.Header->sh_info];
    size_t Size = HasAddends ? sizeof(ELF::Elf64_Rela) : sizeof(ELF::Elf64_Rel);
    for (ArrayRef<uint8_t> Rest = P.Bytes; Rest.size() >= Size; Rest = Rest.drop_front(Size)) {
      ELF::Elf64_Rela Entry{};
      std::memcpy(&Entry, Rest.data(), Size);
      if (!is_contained({Address64, GenericAddress64}, Entry.getType()) ||
          Entry.getSymbol() >= Symbols.size() || Entry.r_offset + 8 > Target.Header->sh_size)
        return createStringError("a relocation of type " + Twine(Entry.getType()) + " in " +
                                 Target.Name + " is not supported");
      uint8_t *Place = onHost(Target.Address + Entry.r_offset);
      uint64_t Addend = HasAddends ? Entry.r_addend : support::endian::read64le(Place);
      support::endian::write64le(Place, Symbols[Entry.getSymbol()].second + Addend);
    }
    return Error::success();
  }

  Kernel *kernel(StringRef Name) {
    auto Found = Out.Kernels.find(Name);
    return Found == Out.Kernels.end() ? nullptr : &Found->second;
  }

  /// Gives \p P to the kernels that it belongs to, if it is a constant bank or gives the size of
  /// shared memory. A bank is `.nv.constantN` if all kernels share it, and `.nv.constantN.KERNEL`
  /// otherwise.
  void attachToKernels(const Part &P) {
    StringRef Name = P.Name;
    uint64_t Size = P.Header->sh_size;
    if (Kernel *K = Name.consume_front(".nv.shared.") ? kernel(Name) : nullptr)
      K->Info.StaticSharedBytes = Size - std::min<uint64_t>(Size, emu::SharedReservedBytes);
    unsigned Bank = 0;
    if (!Name.consume_front(".nv.constant") || Name.consumeInteger(10, Bank) ||
        Bank >= ConstantBanks)
      return;
    if (Bank == UserBank)
      Out.ConstantsAddress = P.Address;
    ArrayRef<uint8_t> Contents(onHost(P.Address), Size);
    if (Name.empty())
      for (auto &Each : Out.Kernels)
        Each.second.Constants[Bank] = Contents;
    else if (Kernel *K = kernel(Name.drop_front()))
      K->Constants[Bank] = Contents;
  }

  /// Reads the records of an `.nv.info` section. Each starts with four bytes: a format, an
  /// attribute, and two more which in one format give the size of the words that follow. In
  /// `.nv.info` itself, the first word is the symbol that the record is about. `.nv.info.KERNEL` is
  /// all about that kernel.
  void readAttributes(const Part &P) {
    constexpr uint8_t SizedFormat = 4;
    StringRef Owner = P.Name.drop_front(StringRef(".nv.info").size());
    for (ArrayRef<uint8_t> Rest = P.Bytes; Rest.size() >= 4;) {
      size_t Size =
          std::min<size_t>(Rest[0] == SizedFormat ? read16le(&Rest[2]) : 0, Rest.size() - 4);
      std::array<uint32_t, 3> Values{};
      std::memcpy(Values.data(), Rest.data() + 4, std::min(Size, sizeof Values));
      StringRef About =
          Owner.empty() && Values[0] < Symbols.size() ? Symbols[Values[0]].first : Owner.substr(1);
      if (Kernel *K = kernel(About))
        apply(Attribute(Rest[1]), Values, *K);
      Rest = Rest.drop_front(4 + Size);
    }
  }

  static void apply(Attribute Kind, const std::array<uint32_t, 3> &Values, Kernel &K) {
    emu::KernelInfo &Info = K.Info;
    switch (Kind) {
    case RegisterCount:
      Info.Registers = Values[1];
      Info.MaxThreads = std::min(Info.MaxThreads, threadsThatFit(Values[1]));
      break;
    case MaxThreads:
    case RequiredThreads:
      Info.MaxThreads = std::min(Info.MaxThreads, Values[0] * Values[1] * Values[2]);
      break;
    case FrameSize:
    case MinStackSize:
      // All bits are set if recursion makes the size unknown.
      if (Values[1] != UINT32_MAX)
        Info.LocalBytes = K.StackBytes = std::max(K.StackBytes, Values[1]);
      break;
    case ParameterBank:
      K.ParameterBase = uint16_t(Values[1]);
      break;
    case Parameter:
    case LargeParameter: {
      uint32_t Position = uint16_t(Values[1]), Offset = Values[1] >> 16;
      uint32_t Size = Kind == Parameter ? Values[2] >> 18 : uint16_t(Values[2]);
      Info.Parameters.resize(std::max<size_t>(Info.Parameters.size(), Position + 1));
      Info.Parameters[Position] = {Offset, Size};
      Info.ParameterBytes = std::max(Info.ParameterBytes, Offset + Size);
      break;
    }
    }
  }

  Cubin &Out;
  const object::ELF64LEFile &File;
  std::vector<Part> Parts;
  /// The name and address of each symbol, in the order of the symbol table.
  std::vector<std::pair<StringRef, uint64_t>> Symbols;
};

Expected<std::unique_ptr<Cubin>> Cubin::load(std::string Binary, emu::Heap &Memory) {
  auto Result = std::make_unique<Cubin>();
  Result->Binary = std::move(Binary);
  Expected<object::ELF64LEFile> File = object::ELF64LEFile::create(Result->Binary);
  if (!File)
    return File.takeError();
  if (Error Failure = Loader(*Result, *File).load(Memory))
    return Failure;
  return Result;
}

Error Cubin::disassemble() {
  if (Code.isRead())
    return Error::success();
  Expected<std::string> Text = machine::disassemble(Binary);
  if (!Text)
    return Text.takeError();
  Code.read(std::move(*Text));
  return Error::success();
}

const Kernel *Cubin::kernel(StringRef Name) const {
  auto Found = Kernels.find(Name);
  return Found == Kernels.end() ? nullptr : &Found->second;
}

std::optional<emu::Variable> Cubin::variable(StringRef Name) const {
  auto Found = Variables.find(Name);
  return Found == Variables.end() ? std::nullopt : std::optional(Found->second);
}

std::optional<StringRef> Cubin::externalAt(uint64_t Address) const {
  uint64_t Index = (Address - ExternalBase) / InstructionBytes;
  return Index < Externals.size() ? std::optional(Externals[Index]) : std::nullopt;
}

} // namespace gputaint::machine
