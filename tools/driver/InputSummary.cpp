//===- InputSummary.cpp - What the inputs of a link hold ------------------===//

#include "tools/driver/InputSummary.h"

#include "common/abi/Module.h"

#include "llvm/Object/Archive.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBinary.h"

using namespace llvm;

namespace gputaint {
namespace {

void print(StringRef Key, StringRef Value = "") {
  outs() << Key << ' ' << Value << '\n';
}

/// Returns the value in \p Result, or an empty one if it is an error.
template <typename T> T orEmpty(Expected<T> Result) {
  return expectedToOptional(std::move(Result)).value_or(T());
}

/// Prints the language and the architecture of the relocatable code that
/// clang's newer offloading driver has embedded in \p Contents.
void printRelocatableCode(MemoryBufferRef Contents) {
  SmallVector<object::OffloadFile> Entries;
  consumeError(object::extractOffloadBinaries(Contents, Entries));
  for (const object::OffloadFile &Entry : Entries) {
    object::OffloadKind Kind = Entry.getBinary()->getOffloadKind();
    if (Kind != object::OFK_Cuda && Kind != object::OFK_HIP)
      continue;
    print("language", Kind == object::OFK_Cuda ? "CUDA" : "HIP");
    print("architecture", Entry.getBinary()->getArch());
    print("new-driver");
  }
}

void printSection(const object::SectionRef &Section, bool IsShared) {
  StringRef Name = orEmpty(Section.getName());
  if (Name == ".nv_fatbin" || Name == "__nv_relfatbin") {
    print("language", "CUDA");
  } else if (Name == ".hip_fatbin" || Name == ".hipFatBinSegment") {
    print("language", "HIP");
  } else if (Name.consume_front("__CLANG_OFFLOAD_BUNDLE__hip") &&
             Name.contains("-gfx")) {
    print("language", "HIP");
    print("architecture", Name.substr(Name.find("-gfx") + 1));
  } else if (Name == ".GCC.command.line") {
    for (StringRef Line : split(orEmpty(Section.getContents()), '\0'))
      if (Line.consume_front(RecordPrefix))
        for (StringRef Option : split(Line.trim(), '\t'))
          print("recorded", Option);
  } else if (Name == ".dynstr" && IsShared &&
             orEmpty(Section.getContents()).contains("libgputaint_emulator")) {
    print("recorded", "--emulate");
  }
}

void printElf(const object::ELFObjectFileBase &Object) {
  bool IsShared = !Object.isRelocatableObject();
  for (const object::SectionRef &Section : Object.sections())
    printSection(Section, IsShared);
  if (IsShared)
    return print("shared");
  printRelocatableCode(Object.getMemoryBufferRef());
  for (const object::ELFSymbolRef &Symbol : Object.symbols()) {
    StringRef Name = orEmpty(Symbol.getName());
    bool IsUndefined =
        orEmpty(Symbol.getFlags()) & object::SymbolRef::SF_Undefined;
    if (Name.starts_with(DeviceLinkPrefix))
      print(IsUndefined ? "needs" : "defines", Name);
    else if (Name == abi::RegisterSymbol)
      print("plugin");
    else if (IsUndefined && Name.starts_with("__kmpc_"))
      print("libomp");
  }
}

/// Prints the summary of an object that was compiled with `-flto`. It is
/// bitcode or a bundle of bitcode, where the names of symbols can be found as
/// plain text.
void printBitcode(MemoryBufferRef Contents) {
  StringRef Bytes = Contents.getBuffer();
  if (Bytes.contains("__hipRegisterFatBinary") ||
      Bytes.contains("amdgcn-amd-amdhsa"))
    print("language", "HIP");
  else if (Bytes.contains("__cudaRegisterFatBinary"))
    print("language", "CUDA");
  if (Bytes.contains(abi::RegisterSymbol))
    print("plugin");
  printRelocatableCode(Contents);
  for (size_t At = 0; (At = Bytes.find(DeviceLinkPrefix, At)) != Bytes.npos;
       ++At)
    print("needs", Bytes.substr(At, StringRef(DeviceLinkPrefix).size() +
                                        DeviceLinkDigits));
}

void printSummary(StringRef Path, StringRef Member, MemoryBufferRef Contents) {
  print("path", Path);
  print("member", Member);
  if (!Contents.getBuffer().starts_with(ELF::ElfMagic))
    return printBitcode(Contents);
  // An archive aligns its members to two bytes only.
  std::unique_ptr<MemoryBuffer> Aligned;
  if (!isAddrAligned(Align(8), Contents.getBufferStart())) {
    Aligned = MemoryBuffer::getMemBufferCopy(Contents.getBuffer());
    Contents = *Aligned;
  }
  if (auto Object = orEmpty(object::ObjectFile::createELFObjectFile(Contents)))
    printElf(cast<object::ELFObjectFileBase>(*Object));
}

void printArchive(StringRef Path, MemoryBufferRef Contents) {
  std::unique_ptr<object::Archive> Members =
      orEmpty(object::Archive::create(Contents));
  if (!Members)
    return;
  Error Failure = Error::success();
  for (const object::Archive::Child &Member : Members->children(Failure))
    printSummary(Path, orEmpty(Member.getName()),
                 orEmpty(Member.getMemoryBufferRef()));
  consumeError(std::move(Failure));
}

} // namespace

void printInputSummaries(const Arguments &Paths) {
  for (const std::string &Path : Paths) {
    auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
    if (!File)
      continue;
    if (identify_magic((*File)->getBuffer()) == file_magic::archive)
      printArchive(Path, **File);
    else
      printSummary(Path, "", **File);
  }
  print("end");
}

} // namespace gputaint
