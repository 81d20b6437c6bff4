//===- Toolkit.cpp - Runs NVIDIA's assembler and disassembler ---------------------------------===//

#include "test/machine/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

Expected<std::string> readFile(const Twine &Path) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  return (*File)->getBuffer().str();
}

Error writeFile(const Twine &Path, StringRef Contents) {
  std::error_code Failure;
  raw_fd_ostream OS(Path.str(), Failure);
  if (!Failure) {
    OS << Contents;
    OS.close();
    Failure = OS.error();
    OS.clear_error();
  }
  return Failure ? createFileError(Path, Failure) : Error::success();
}

/// Runs a \p Command on a file that holds \p Input, and returns its standard output.
Expected<std::string> execute(SmallVector<StringRef> Command, StringRef Input) {
  std::array<SmallString<64>, 3> Paths;
  std::array<FileRemover, 3> Removers;
  for (auto [Path, Remover] : zip(Paths, Removers)) {
    if (std::error_code Failure = sys::fs::createTemporaryFile("gputaint-machine", "", Path))
      return createStringError(Failure, "cannot create a temporary file: " + Failure.message());
    Remover.setFile(Path);
  }
  auto &[In, Out, Log] = Paths;
  if (Error Failure = writeFile(In, Input))
    return Failure;
  Command.push_back(In);
  // The tool gets no environment, so that nothing is preloaded into it.
  if (sys::ExecuteAndWait(Command.front(), Command, ArrayRef<StringRef>(), {"", Out, Log}) == 0)
    return readFile(Out);
  return createStringError(Command.front() +
                           " failed: " + expectedToOptional(readFile(Log)).value_or(""));
}

/// Stores \p Contents as the cache's file \p Entry. It is written under another name and then
/// renamed, because several programs may share the cache. Errors are ignored, since a missing entry
/// only costs time.
void addToCache(StringRef Folder, StringRef Entry, StringRef Contents) {
  SmallString<128> Partial;
  if (sys::fs::create_directories(Folder) || sys::fs::createUniqueFile(Entry + ".%%%%%%", Partial))
    return;
  if (errorToBool(writeFile(Partial, Contents)) || sys::fs::rename(Partial, Entry))
    FileRemover Remover(Partial);
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::minutes(1);
  Policy.MaxSizeBytes = 256 << 20;
  pruneCache(Folder, Policy);
}

Expected<std::string> run(StringRef Tool, ArrayRef<StringRef> Options, StringRef Input) {
  ErrorOr<std::string> Program = sys::findProgramByName(Tool);
  sys::fs::file_status Status;
  if (!Program || sys::fs::status(*Program, Status))
    return createStringError(Tool + " is not on PATH; scripts/test installs it");
  SmallVector<StringRef> Command = {*Program};
  append_range(Command, Options);
  const char *Folder = std::getenv("GPUTAINT_MACHINE_CACHE");
  if (!Folder || !*Folder)
    return execute(Command, Input);

  // pruneCache() looks only at files whose names start like this.
  std::string Entry =
      formatv("{0}/llvmcache-{1:x-}-{2:x-}-{3:x-}", Folder, xxh3_64bits(Input),
              xxh3_64bits(join(Command, " ")), sys::toTimeT(Status.getLastModificationTime()));
  if (std::optional<std::string> Cached = expectedToOptional(readFile(Entry)))
    return std::move(*Cached);
  Expected<std::string> Output = execute(Command, Input);
  if (Output)
    addToCache(Folder, Entry, *Output);
  return Output;
}

} // namespace

Expected<std::string> assemble(StringRef Ptx) {
  return run("ptxas", {"--gpu-name=sm_90", "--output-file=/dev/stdout"}, Ptx);
}

Expected<std::string> disassemble(StringRef Binary) {
  return run("nvdisasm", {"--print-code", "--no-dataflow"}, Binary);
}

} // namespace gputaint::machine
