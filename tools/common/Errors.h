//===- Errors.h - LLVM's errors as the tools' exceptions --------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_COMMON_ERRORS_H
#define GPUTAINT_TOOLS_COMMON_ERRORS_H

#include "tools/common/Toolchain.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace gputaint {

/// Returns the value of an `Expected`, or prints its error and ends the
/// command.
inline llvm::ExitOnError ExitOnErr("gputaint: error: ", 2);

/// Prints \p Message as ExitOnErr prints an error, and ends the command.
[[noreturn]] inline void exitWithError(const llvm::Twine &Message) {
  ExitOnErr(llvm::createStringError(Message));
  llvm_unreachable("ExitOnErr has ended the process");
}

inline void orThrow(llvm::Error Failure) {
  if (Failure)
    throw UsageError(toString(std::move(Failure)));
}

template <typename T> T orThrow(llvm::Expected<T> Result) {
  if (!Result)
    orThrow(Result.takeError());
  return std::move(*Result);
}

inline std::unique_ptr<llvm::MemoryBuffer> readFile(const std::string &Path) {
  return orThrow(
      errorOrToExpected(llvm::MemoryBuffer::getFile(Path, false, false)));
}

inline void
forEachMember(llvm::StringRef Archive,
              llvm::function_ref<void(llvm::MemoryBufferRef)> Visit) {
  std::unique_ptr<llvm::object::Archive> Members =
      orThrow(llvm::object::Archive::create({Archive, ""}));
  llvm::Error Failure = llvm::Error::success();
  std::vector<llvm::object::Archive::Child> Children;
  for (const llvm::object::Archive::Child &Member : Members->children(Failure))
    Children.push_back(Member);
  orThrow(std::move(Failure));
  for (const llvm::object::Archive::Child &Member : Children)
    Visit(orThrow(Member.getMemoryBufferRef()));
}

inline void writeFile(const std::string &Path, llvm::StringRef Contents) {
  orThrow(llvm::writeToOutput(Path, [&](llvm::raw_ostream &OS) {
    OS << Contents;
    return llvm::Error::success();
  }));
}

} // namespace gputaint

#endif
