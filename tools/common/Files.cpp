//===- Files.cpp - Whole files and temporary folders ----------------------===//

#include "tools/common/Files.h"

#include "tools/common/Errors.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

using namespace llvm;

namespace gputaint {
namespace {

void removeFolder(const std::string &Path) {
  std::error_code Ignored;
  std::filesystem::remove_all(Path, Ignored);
}

/// The temporary folders that exist now. exit() destroys static objects but not
/// local ones, so this object removes the folders that an error leaves behind.
struct FolderRegistry {
  ~FolderRegistry() {
    for (const std::string &Path : Paths)
      removeFolder(Path);
  }

  std::set<std::string> Paths;
} LiveFolders;

} // namespace

Expected<std::unique_ptr<MemoryBuffer>> readFile(const std::string &Path) {
  return errorOrToExpected(MemoryBuffer::getFile(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/false));
}

Error writeFile(const std::string &Path, StringRef Contents) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  });
}

TemporaryFolder::TemporaryFolder()
    : Path(std::filesystem::temp_directory_path() / "gputaint-XXXXXX") {
  // LLVM's createUniqueDirectory() would open the folder to the user's group.
  if (!mkdtemp(Path.data()))
    exitWithError("cannot make " + Path + ": " + std::strerror(errno));
  LiveFolders.Paths.insert(Path);
}

TemporaryFolder::~TemporaryFolder() {
  removeFolder(Path);
  LiveFolders.Paths.erase(Path);
}

} // namespace gputaint
