//===- LoadedFiles.h - The files that the process has loaded ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_LOADEDFILES_H
#define GPUTAINT_RUNTIME_API_LOADEDFILES_H

#include "runtime/host/TaintBitmap.h"

#include <elf.h>
#include <string>

namespace gputaint::api {

/// The program or one of its libraries, as it is in memory.
struct LoadedFile {
  /// A word that the loader fills with the address of another file's symbol.
  struct Import {
    const char *Name;
    void **Slot;
    /// Whether the file's code calls through it. Otherwise it is in some data.
    bool IsInOffsetTable;
  };

  std::string_view name() const {
    return std::string_view(Path).substr(Path.rfind('/') + 1);
  }
  bool contains(uint64_t Address) const {
    return Memory.Begin <= Address && Address < Memory.End;
  }
  /// Returns a handle that keeps the file loaded, or null if it has gone. If
  /// another thread is still loading the file, this waits for it.
  void *open() const;

  /// Call open() before imports() or redirect(), so that the file stays loaded.
  std::vector<Import> imports() const;
  /// Points an import's slot at \p Target. Returns false if the slot cannot be
  /// made writable.
  bool redirect(void **Slot, void *Target) const;
  /// Whether the file has a section of this name. This reads the file from
  /// disk, since the names of sections are not loaded.
  bool hasSection(std::string_view Name) const;

  /// The file's path, which is empty for the program itself.
  std::string Path;
  uint64_t Base = 0;
  const Elf64_Dyn *Dynamic = nullptr;
  /// All its addresses, and those that become read-only after relocation.
  ByteRange Memory{UINT64_MAX, 0}, ReadOnly{};
};

std::vector<LoadedFile> loadedFiles();
/// Returns a number that changes whenever a file is loaded.
uint64_t countOfLoads();
/// Whether a function is in the same file as the runtime.
bool isOwnFunction(const void *Function);

} // namespace gputaint::api

#endif
