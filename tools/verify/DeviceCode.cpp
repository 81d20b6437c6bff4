//===- DeviceCode.cpp - Finds the device code in a file -------------------===//

#include "tools/verify/DeviceCode.h"

#include "tools/common/Archives.h"
#include "tools/verify/CheckedReader.h"

#include "llvm/Object/OffloadBundle.h"

using namespace llvm;
using object::ELF64LEFile;

namespace gputaint::verify {
namespace {

constexpr StringLiteral FatBinaryMagic = "\x50\xed\x55\xba";
constexpr StringLiteral BundleMagic = "__CLANG_OFFLOAD_BUNDLE__",
                        CompressedBundleMagic = "CCOB";

class ContainerReader : CheckedReader {
public:
  explicit ContainerReader(const std::set<std::string> &Architectures)
      : Architectures(Architectures) {}

  Expected<DeviceCode> read(StringRef File) {
    if (File.starts_with(FatBinaryMagic))
      readFatBinaries(File);
    else if (File.starts_with(BundleMagic) ||
             File.starts_with(CompressedBundleMagic))
      readBundles(File);
    else if (File.starts_with(object::ArchiveMagic))
      for (MemoryBufferRef Member : checked(membersOf(File)))
        readElf(alignedCopy(Member.getBuffer()));
    else
      readElf(File);
    return finish(std::move(Result));
  }

private:
  /// Returns a copy of \p Data that lives as long as the result. LLVM's reader
  /// of ELF needs an alignment that archives and bundles do not keep.
  StringRef alignedCopy(StringRef Data) {
    return Result.Copies.emplace_back(MemoryBuffer::getMemBufferCopy(Data))
        ->getBuffer();
  }

  bool isWanted(const Twine &Architecture) const {
    return Architectures.empty() || Architectures.contains(Architecture.str());
  }

  /// Reads the entries of one fat binary, for which LLVM has no reader. Each is
  /// a header and then its payload. The header has these fields:
  ///
  ///   offset  0  the kind of payload    offset 28  the architecture's number
  ///   offset  4  the header's size      offset 40  flags
  ///   offset  8  the payload's size
  void readFatBinaryEntries(StringRef Entries) {
    constexpr uint16_t Ptx = 1, Elf = 2;
    constexpr uint64_t SmallestHeader = 48, Compressed = 0xf000;
    while (!Entries.empty() && !hasFailed()) {
      uint64_t HeaderSize =
          std::max<uint64_t>(field<uint32_t>(Entries, 4), SmallestHeader);
      StringRef Payload =
          slice(Entries, HeaderSize, field<uint64_t>(Entries, 8));
      auto Kind = field<uint16_t>(Entries, 0);
      auto Architecture = field<uint32_t>(Entries, 28);
      if (Kind == Ptx) {
        Result.PtxArchitectures.push_back(Architecture);
      } else if (Kind != Elf || isWanted("sm_" + Twine(Architecture))) {
        if (Kind != Elf || field<uint64_t>(Entries, 40) & Compressed)
          return fail("a fat binary holds a compressed or unknown image");
        Result.Cubins.push_back(checked(readCubin(Payload)));
      }
      Entries = Entries.substr(HeaderSize + Payload.size());
    }
  }

  /// Reads the fat binaries in \p Data. The linker lays one for each object end
  /// to end, with zeros as padding.
  void readFatBinaries(StringRef Data) {
    constexpr uint64_t HeaderSize = 16;
    while (!(Data = Data.ltrim('\0')).empty() && !hasFailed()) {
      if (!Data.starts_with(FatBinaryMagic))
        return fail("the device code is not a CUDA fat binary; was it built "
                    "with --emulate?");
      StringRef Entries = slice(Data, HeaderSize, field<uint64_t>(Data, 8));
      readFatBinaryEntries(Entries);
      Data = Data.substr(HeaderSize + Entries.size());
    }
  }

  /// Reads the offload bundle at the start of \p Data, and returns its size.
  uint64_t readBundle(StringRef Data) {
    if (!Data.starts_with(BundleMagic)) {
      fail("the device code is not an offload bundle");
      return 0;
    }
    auto Bundle = expectedToOptional(
        object::OffloadBundleFatBin::create({Data, ""}, 0, ""));
    if (!Bundle) {
      failAsCorrupt();
      return 0;
    }
    // LLVM does not say where the bundle ends. Its table has a count, and then
    // three numbers and a name for each entry.
    uint64_t TableEnd = BundleMagic.size() + sizeof(uint64_t), CodeEnd = 0;
    for (const object::OffloadBundleEntry &Entry : (*Bundle)->getEntries()) {
      // LLVM 22 does not check that an entry lies inside the buffer, and reads
      // only 32 bits of the length of its name.
      StringRef Code = slice(Data, Entry.Offset, Entry.Size), Name = Entry.ID;
      if (Name.size() != Entry.IDLength)
        failAsCorrupt();
      if (hasFailed())
        break;
      TableEnd += (3 * sizeof(uint64_t)) + Name.size();
      CodeEnd = std::max(CodeEnd, Entry.Offset + Entry.Size);
      if (Name.starts_with("host-"))
        continue;
      // The name ends in the chip and its features, as in `--gfx942:xnack-`.
      if (!Code.starts_with("\177ELF"))
        ++Result.UncompiledEntries;
      else if (isWanted(Name.split(':').first.rsplit('-').second))
        Result.CodeObjects.push_back(
            checked(readCodeObject(alignedCopy(Code))));
    }
    return std::max(TableEnd, CodeEnd);
  }

  /// Reads the compressed bundle at the start of \p Data, and returns its size.
  /// After the magic come a version, a method, the sizes with and without
  /// compression, and a hash. Version 3 has widened the sizes to 64 bits.
  ///
  /// LLVM 22's CompressedOffloadBundle::decompress() trusts this header, and
  /// crashes if it is corrupt. It can replace this code once it fails cleanly.
  uint64_t readCompressedBundle(StringRef Data) {
    auto Version = field<uint16_t>(Data, 4), Method = field<uint16_t>(Data, 6);
    if ((Version != 2 && Version != 3) || Method > 1) {
      fail("an offload bundle is compressed in an unknown way");
      return 0;
    }
    uint64_t Width = Version == 2 ? 4 : 8, HeaderSize = 16 + (2 * Width);
    auto SizeAt = [&](uint64_t At) {
      return Version == 2 ? field<uint32_t>(Data, At)
                          : field<uint64_t>(Data, At);
    };
    constexpr uint64_t MaxPlainSize = uint64_t(4) << 30;
    uint64_t WholeSize = SizeAt(8), PlainSize = SizeAt(8 + Width);
    auto Format = compression::Format(Method);
    if (const char *Reason = compression::getReasonIfUnsupported(Format))
      fail(Reason);
    if (PlainSize > MaxPlainSize)
      fail("a compressed offload bundle holds more than 4 GiB");
    StringRef Compressed = slice(Data, HeaderSize, WholeSize - HeaderSize);
    if (hasFailed())
      return 0;
    SmallVector<uint8_t> Plain;
    if (Error Failure = compression::decompress(
            Format, arrayRefFromStringRef(Compressed), Plain, PlainSize))
      fail(toString(std::move(Failure)));
    else
      readBundle(toStringRef(Plain));
    return WholeSize;
  }

  /// Reads the bundles in \p Data, which are laid out as fat binaries are.
  void readBundles(StringRef Data) {
    while (!(Data = Data.ltrim('\0')).empty() && !hasFailed())
      Data = Data.substr(Data.starts_with(CompressedBundleMagic)
                             ? readCompressedBundle(Data)
                             : readBundle(Data));
  }

  /// Whether the calls that the program or library \p File makes to the vendor
  /// pass through gputaint's runtime. The static runtime leaves a section. The
  /// shared one sees the calls only if it is loaded before the vendor's
  /// library, and if the file has no copy of that library linked in.
  bool hasRuntime(const ELF64LEFile &File) {
    bool NeedsRuntimeFirst = false, ImportsRegistration = false;
    for (const auto &Section : checked(File.sections())) {
      if (checked(File.getSectionName(Section)) ==
          GPUTAINT_STATIC_RUNTIME_SECTION)
        return true;
      if (Section.sh_type != ELF::SHT_DYNSYM)
        continue;
      StringRef Names = checked(File.getStringTableForSymtab(Section));
      for (const auto &Symbol : checked(File.symbols(&Section)))
        ImportsRegistration |=
            Symbol.isUndefined() &&
            checked(Symbol.getName(Names)).ends_with("RegisterFatBinary");
      for (const auto &Entry : reverse(checked(File.dynamicEntries()))) {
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

  /// Reads a cubin, a code object, or a host file that embeds device code.
  void readElf(StringRef Data) {
    Expected<ELF64LEFile> File = openElf(Data);
    if (!File)
      return fail(toString(File.takeError()));
    if (File->getHeader().e_machine == ELF::EM_CUDA)
      return Result.Cubins.push_back(checked(readCubin(Data)));
    if (File->getHeader().e_machine == ELF::EM_AMDGPU)
      return Result.CodeObjects.push_back(checked(readCodeObject(Data)));
    Result.LacksRuntime |=
        File->getHeader().e_type != ELF::ET_REL && !hasRuntime(*File);
    for (const auto &Section : checked(File->sections())) {
      StringRef Name = checked(File->getSectionName(Section));
      if (Name == ".nv_fatbin")
        readFatBinaries(contents(*File, Section));
      else if (Name == ".hip_fatbin")
        readBundles(contents(*File, Section));
      else if (Name.starts_with(BundleMagic) || Name == ".llvm.offloading" ||
               Name == "__nv_relfatbin")
        fail("relocatable device code is erased when it is linked; verify the "
             "result");
    }
  }

  const std::set<std::string> &Architectures;
  DeviceCode Result;
};

} // namespace

Expected<DeviceCode>
readDeviceCode(StringRef File, const std::set<std::string> &Architectures) {
  return ContainerReader(Architectures).read(File);
}

} // namespace gputaint::verify
