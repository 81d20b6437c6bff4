//===- Images.cpp - Finds the device code in a file -----------------------===//

#include "tools/verify/Images.h"

#include "llvm/Support/Compression.h"

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::verify {

namespace {

constexpr StringLiteral FatBinaryMagic = "\x50\xed\x55\xba";
constexpr StringLiteral BundleMagic = "__CLANG_OFFLOAD_BUNDLE__",
                        CompressedBundleMagic = "CCOB";

/// ELF needs an alignment that containers do not keep.
StringRef keepCopy(StringRef Data, Contents &Into) {
  return Into.Copies.emplace_back(MemoryBuffer::getMemBufferCopy(Data))
      ->getBuffer();
}

bool isWanted(const Twine &Architecture, const Contents &In) {
  return In.Wanted.empty() || In.Wanted.contains(Architecture.str());
}

void readFatBinaryEntries(StringRef Entries, Contents &Into) {
  constexpr uint16_t Ptx = 1, Elf = 2;
  constexpr uint64_t SmallestHeader = 48, Compressed = 0xf000;
  while (!Entries.empty()) {
    uint64_t HeaderSize =
        std::max<uint64_t>(field<uint32_t>(Entries, 4), SmallestHeader);
    StringRef Payload = slice(Entries, HeaderSize, field<uint64_t>(Entries, 8));
    auto Kind = field<uint16_t>(Entries, 0);
    auto Architecture = field<uint32_t>(Entries, 28);
    if (Kind == Ptx) {
      Into.PtxImages.push_back(Architecture);
    } else if (Kind != Elf || isWanted("sm_" + Twine(Architecture), Into)) {
      if (Kind != Elf || field<uint64_t>(Entries, 40) & Compressed)
        throw UsageError("a fat binary holds a compressed or unknown image");
      Into.Cubins.push_back(readCubin(openElf(Payload)));
    }
    Entries = Entries.substr(HeaderSize + Payload.size());
  }
}

/// The linker lays fat binaries end to end, with padding.
void readFatBinaries(StringRef Data, Contents &Into) {
  constexpr uint64_t HeaderSize = 16;
  while (!(Data = Data.ltrim('\0')).empty()) {
    if (!Data.starts_with(FatBinaryMagic))
      throw UsageError("the device code is not a CUDA fat binary; was it built "
                       "with --emulate?");
    StringRef Entries = slice(Data, HeaderSize, field<uint64_t>(Data, 8));
    readFatBinaryEntries(Entries, Into);
    Data = Data.substr(HeaderSize + Entries.size());
  }
}

/// Returns the bundle's size. Each entry is an offset, a size, and a name with
/// its length.
uint64_t readBundle(StringRef Data, Contents &Into) {
  if (!Data.starts_with(BundleMagic))
    throw UsageError("the device code is not an offload bundle");
  uint64_t At = BundleMagic.size() + 8, End = 0;
  for (auto Left = field<uint64_t>(Data, BundleMagic.size()); Left != 0;
       --Left) {
    auto Offset = field<uint64_t>(Data, At);
    StringRef Code = slice(Data, Offset, field<uint64_t>(Data, At + 8));
    StringRef Name = slice(Data, At + 24, field<uint64_t>(Data, At + 16));
    At += 24 + Name.size();
    End = std::max(End, Offset + Code.size());
    if (Name.starts_with("host-"))
      continue;
    // The name ends in the chip and its features, as in `--gfx942:xnack-`.
    if (!Code.starts_with("\177ELF"))
      ++Into.OtherImages;
    else if (isWanted(Name.split(':').first.rsplit('-').second, Into))
      Into.CodeObjects.push_back(readCodeObject(openElf(keepCopy(Code, Into))));
  }
  return std::max(At, End);
}

/// After the magic come a version and a method, the sizes with and without
/// compression, and a hash. Returns the former size.
uint64_t readCompressedBundle(StringRef Data, Contents &Into) {
  constexpr uint64_t MaxSize = uint64_t(4) << 30;
  auto Version = field<uint16_t>(Data, 4), Method = field<uint16_t>(Data, 6);
  if ((Version != 2 && Version != 3) || Method > 1)
    throw UsageError("an offload bundle is compressed in an unknown way");
  uint64_t Width = Version == 2 ? 4 : 8, Header = 16 + (2 * Width);
  auto Size = [&](uint64_t At) {
    return Version == 2 ? field<uint32_t>(Data, At) : field<uint64_t>(Data, At);
  };
  auto Format = compression::Format(Method);
  if (const char *Reason = compression::getReasonIfUnsupported(Format))
    throw UsageError(Reason);
  if (Size(8 + Width) > MaxSize)
    throw UsageError("a compressed offload bundle holds more than 4 GiB");
  SmallVector<uint8_t> Plain;
  orThrow(compression::decompress(
      Format, arrayRefFromStringRef(slice(Data, Header, Size(8) - Header)),
      Plain, Size(8 + Width)));
  readBundle(toStringRef(Plain), Into);
  return Size(8);
}

void readBundles(StringRef Data, Contents &Into) {
  while (!(Data = Data.ltrim('\0')).empty())
    Data = Data.substr(Data.starts_with(CompressedBundleMagic)
                           ? readCompressedBundle(Data, Into)
                           : readBundle(Data, Into));
}

/// The shared runtime sees a program's calls only if it comes before the
/// vendor's library, and if the program has no copy of that library.
bool hasRuntime(const ELF64LEFile &File) {
  bool NeedsRuntimeFirst = false, ImportsRegistration = false;
  for (const auto &Section : orThrow(File.sections())) {
    if (orThrow(File.getSectionName(Section)) ==
        GPUTAINT_STATIC_RUNTIME_SECTION)
      return true;
    if (Section.sh_type != ELF::SHT_DYNSYM)
      continue;
    StringRef Names = orThrow(File.getStringTableForSymtab(Section));
    for (const auto &Symbol : orThrow(File.symbols(&Section)))
      ImportsRegistration |=
          Symbol.isUndefined() &&
          orThrow(Symbol.getName(Names)).ends_with("RegisterFatBinary");
    for (const auto &Entry : reverse(orThrow(File.dynamicEntries()))) {
      StringRef Library = Entry.getTag() == ELF::DT_NEEDED
                              ? Names.substr(Entry.getVal()).split('.').first
                              : "";
      if (is_contained({"libgputaint_cuda", "libgputaint_hip"}, Library))
        NeedsRuntimeFirst = true;
      else if (is_contained({"libcudart", "libamdhip64"}, Library))
        NeedsRuntimeFirst = false;
    }
  }
  return NeedsRuntimeFirst && ImportsRegistration;
}

void readElf(StringRef Data, Contents &Into) {
  ELF64LEFile File = openElf(Data);
  if (File.getHeader().e_machine == ELF::EM_CUDA)
    return Into.Cubins.push_back(readCubin(File));
  if (File.getHeader().e_machine == ELF::EM_AMDGPU)
    return Into.CodeObjects.push_back(readCodeObject(File));
  Into.LacksRuntime |=
      File.getHeader().e_type != ELF::ET_REL && !hasRuntime(File);
  for (const auto &Section : orThrow(File.sections())) {
    StringRef Name = orThrow(File.getSectionName(Section));
    if (Name == ".nv_fatbin")
      readFatBinaries(toStringRef(orThrow(File.getSectionContents(Section))),
                      Into);
    else if (Name == ".hip_fatbin")
      readBundles(toStringRef(orThrow(File.getSectionContents(Section))), Into);
    else if (Name.starts_with(BundleMagic) || Name == ".llvm.offloading" ||
             Name == "__nv_relfatbin")
      throw UsageError("relocatable device code is erased when it is linked; "
                       "verify the result");
  }
}

} // namespace

Contents readContents(StringRef File, std::set<std::string> Wanted) {
  Contents Result;
  Result.Wanted = std::move(Wanted);
  if (File.starts_with(FatBinaryMagic)) {
    readFatBinaries(File, Result);
  } else if (File.starts_with(BundleMagic) ||
             File.starts_with(CompressedBundleMagic)) {
    readBundles(File, Result);
  } else if (File.starts_with(object::ArchiveMagic)) {
    forEachMember(File, [&](MemoryBufferRef Member) {
      readElf(keepCopy(Member.getBuffer(), Result), Result);
    });
  } else {
    readElf(File, Result);
  }
  return Result;
}

} // namespace gputaint::verify
