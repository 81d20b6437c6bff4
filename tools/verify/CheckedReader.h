//===- CheckedReader.h - Reads a file that may be corrupt -------*- C++ -*-===//
//
// The verifier is run on files from anywhere, so every offset and size in them
// may be wrong. Its readers derive from CheckedReader, which works as LLVM's
// DataExtractor::Cursor does. A read that fails returns zero or an empty value,
// and the first failure is kept. A reader can therefore be written as straight
// code, and must only stop a loop whose bound comes from the file. Its result
// leaves through finish(), so nothing that was read after a failure is judged.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_CHECKEDREADER_H
#define GPUTAINT_TOOLS_VERIFY_CHECKEDREADER_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Alignment.h"

namespace gputaint::verify {

class CheckedReader {
protected:
  /// Records why the file cannot be read, unless an earlier read has failed.
  void fail(const llvm::Twine &Reason) {
    if (!FirstFailure)
      FirstFailure = Reason.str();
  }
  void failAsCorrupt() { fail("the file is truncated or corrupt"); }
  bool hasFailed() const { return FirstFailure.has_value(); }

  /// Returns the value in \p Result, or records its error.
  template <typename T> T checked(llvm::Expected<T> Result) {
    if (Result)
      return std::move(*Result);
    fail(toString(Result.takeError()));
    return T();
  }

  /// Returns the \p Size bytes at \p Offset in \p Data.
  llvm::StringRef slice(llvm::StringRef Data, uint64_t Offset, uint64_t Size) {
    if (Offset <= Data.size() && Size <= Data.size() - Offset)
      return Data.substr(Offset, Size);
    failAsCorrupt();
    return {};
  }

  /// Returns the little-endian integer at \p Offset in \p Data.
  template <typename T> T field(llvm::StringRef Data, uint64_t Offset) {
    llvm::StringRef Bytes = slice(Data, Offset, sizeof(T));
    return Bytes.empty() ? 0
                         : llvm::support::endian::read<T>(
                               Bytes.data(), llvm::endianness::little);
  }

  llvm::StringRef contents(const llvm::object::ELF64LEFile &File,
                           const llvm::object::ELF64LE::Shdr &Section) {
    return toStringRef(checked(File.getSectionContents(Section)));
  }

  /// Returns \p Result if every read has succeeded, or else the first failure.
  template <typename T> llvm::Expected<T> finish(T Result) const {
    if (FirstFailure)
      return llvm::createStringError(*FirstFailure);
    return Result;
  }

private:
  std::optional<std::string> FirstFailure;
};

/// Opens \p Data as a 64-bit, little-endian ELF file that has sections. ELF is
/// the last format that is tried, so the first message names all the formats.
inline llvm::Expected<llvm::object::ELF64LEFile> openElf(llvm::StringRef Data) {
  if (!Data.starts_with("\177ELF\2\1"))
    return llvm::createStringError("this is not an ELF file, an archive, a "
                                   "CUDA fat binary or an offload bundle");
  if (!llvm::isAddrAligned(llvm::Align(alignof(uint64_t)), Data.data()))
    return llvm::createStringError("an ELF image is misaligned");
  llvm::Expected<llvm::object::ELF64LEFile> File =
      llvm::object::ELF64LEFile::create(Data);
  if (File && File->getHeader().e_shoff == 0)
    return llvm::createStringError("the ELF file has no sections");
  return File;
}

} // namespace gputaint::verify

#endif
