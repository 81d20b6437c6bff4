//===- FatBinary.cpp - Picks the code that an sm_90 would run ---------------------------------===//

#include "test/machine/FatBinary.h"

#include "test/machine/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Compression.h"

#include <cstring>

using namespace llvm;

namespace gputaint::machine {

namespace {

constexpr StringLiteral FatMagic = "\x50\xed\x55\xba", ElfMagic = "\177ELF";
constexpr uint32_t Architecture = 90;

struct FatHeader {
  uint32_t Magic;
  uint16_t Version, Size;
  uint64_t EntryBytes;
};

struct EntryHeader {
  static constexpr uint16_t Ptx = 1, Elf = 2;
  static constexpr uint64_t AnyCompression = 0xf000, Zstandard = 0x8000;

  uint16_t Kind, Version;
  uint32_t Size;
  uint64_t PayloadBytes;
  uint32_t CompressedBytes, OptionsOffset, CodeVersion, Architecture, NameOffset, NameBytes;
  uint64_t Flags, Reserved, PlainBytes;
};

/// Reads a header from \p Bytes, which need not be aligned. If they are too few, the rest is zero.
template <typename T> T header(StringRef Bytes) {
  T Result{};
  copy(Bytes.take_front(sizeof Result), reinterpret_cast<char *>(&Result));
  return Result;
}

Expected<std::string> payload(StringRef Entry) {
  auto Header = header<EntryHeader>(Entry);
  StringRef Bytes = Entry.substr(Header.Size, Header.PayloadBytes);
  if ((Header.Flags & EntryHeader::AnyCompression) == 0)
    return Bytes.str();
  if ((Header.Flags & EntryHeader::Zstandard) == 0 || !compression::zstd::isAvailable())
    return createStringError("this compression of a fat binary is not supported");
  SmallVector<uint8_t> Plain;
  if (Error Failure = compression::zstd::decompress(
          arrayRefFromStringRef(Bytes.take_front(Header.CompressedBytes)), Plain,
          Header.PlainBytes))
    return Failure;
  return toStringRef(Plain).str();
}

} // namespace

StringRef findBinary(const char *Data, uint64_t Limit) {
  auto Start = [&](uint64_t Size) { return Size <= Limit ? StringRef(Data, Size) : StringRef(); };
  if (!Data)
    return {};
  StringRef Text(Data, strnlen(Data, std::min<uint64_t>(Limit, INT32_MAX)));
  if (Text.starts_with(FatMagic)) {
    auto Header = header<FatHeader>(Start(sizeof(FatHeader)));
    return Start(Header.Size + Header.EntryBytes);
  }
  if (Text.starts_with(ElfMagic)) {
    // A cubin ends with its tables of sections and segments.
    auto Header = header<ELF::Elf64_Ehdr>(Start(sizeof(ELF::Elf64_Ehdr)));
    return Start(std::max(Header.e_shoff + (uint64_t(Header.e_shnum) * Header.e_shentsize),
                          Header.e_phoff + (uint64_t(Header.e_phnum) * Header.e_phentsize)));
  }
  return Text.contains(".target") ? Text : StringRef();
}

Expected<std::string> selectCubin(StringRef Binary) {
  if (Binary.starts_with(ElfMagic))
    return Binary.str();
  if (!Binary.starts_with(FatMagic))
    return Binary.empty() ? createStringError("the device code is not NVIDIA's") : assemble(Binary);
  StringRef NewestPtx;
  for (StringRef Rest = Binary.substr(header<FatHeader>(Binary).Size); !Rest.empty();) {
    auto Entry = header<EntryHeader>(Rest);
    if (Entry.Kind == EntryHeader::Elf && Entry.Architecture == Architecture)
      return payload(Rest);
    if (Entry.Kind == EntryHeader::Ptx && Entry.Architecture <= Architecture &&
        Entry.Architecture >= header<EntryHeader>(NewestPtx).Architecture)
      NewestPtx = Rest;
    Rest = Rest.substr(std::max<uint64_t>(Entry.Size + Entry.PayloadBytes, sizeof Entry));
  }
  if (NewestPtx.empty())
    return createStringError("there is no code for sm_90; compile with --offload-arch=sm_90");
  Expected<std::string> Ptx = payload(NewestPtx);
  return Ptx ? assemble(StringRef(*Ptx).rtrim('\0')) : Ptx.takeError();
}

} // namespace gputaint::machine
