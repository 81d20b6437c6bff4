//===- Bytes.h - Reads a file that may be corrupt ---------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_BYTES_H
#define GPUTAINT_TOOLS_VERIFY_BYTES_H

#include "common/abi/Module.h"
#include "tools/common/Errors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

namespace gputaint::verify {

inline llvm::StringRef slice(llvm::StringRef Data, uint64_t Offset,
                             uint64_t Size) {
  if (Offset > Data.size() || Size > Data.size() - Offset)
    throw UsageError("the file is truncated or corrupt");
  return Data.substr(Offset, Size);
}

template <typename T> T field(llvm::StringRef Data, uint64_t Offset) {
  return llvm::support::endian::read<T>(slice(Data, Offset, sizeof(T)).data(),
                                        llvm::endianness::little);
}

inline llvm::object::ELF64LEFile openElf(llvm::StringRef Data) {
  if (!Data.starts_with("\177ELF\2\1"))
    throw UsageError("this is not an ELF file, an archive, a CUDA fat binary "
                     "or an offload bundle");
  if (!llvm::isAddrAligned(llvm::Align(alignof(uint64_t)), Data.data()))
    throw UsageError("an ELF image is misaligned");
  llvm::object::ELF64LEFile File =
      orThrow(llvm::object::ELF64LEFile::create(Data));
  if (File.getHeader().e_shoff == 0)
    throw UsageError("the ELF file has no sections");
  return File;
}

/// What the code in one image was built for, as the names of its links show. A
/// link of relocatable files may have both kinds.
struct BuiltFor {
  void addSymbol(llvm::StringRef Name) {
    Tracking |=
        Name == abi::ModuleLinkSymbol || Name.starts_with(abi::UnitLinkPrefix);
    Erasure |= Name == abi::ErasureLinkSymbol ||
               Name.starts_with(abi::UnitErasureLinkPrefix);
  }

  bool Tracking = false, Erasure = false;
};

} // namespace gputaint::verify

#endif
