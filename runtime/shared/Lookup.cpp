//===- Lookup.cpp - Finds the functions that this library hides -----------===//
//
// The shared runtime defines functions with the vendor's names, which hide the
// vendor's own. This file finds the vendor's library, or loads it, so that
// findReal() can look those up with `dlsym`.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Real.h"

#include "common/Text.h"
#include "runtime/api/LoadedFiles.h"

#include <cstdlib>
#include <dlfcn.h>
#include <optional>

namespace gputaint::api {
namespace {

[[noreturn]] void refuse(const std::string &Reason) {
  say("error: " + Reason);
  std::_Exit(EXIT_FAILURE);
}

/// Returns a handle of the vendor's library if the process has loaded it, and
/// otherwise null. It ends the process if two major versions are loaded,
/// because the runtime can pass calls on to only one.
void *loadedVendorLibrary() {
  std::optional<LoadedFile> Found;
  for (const LoadedFile &File : loadedFiles())
    for (std::string_view Name : VendorLibraries) {
      if (!File.name().starts_with(Name))
        continue;
      if (Found && !Found->name().starts_with(Name))
        refuse(concat("the process has both ", Found->name(), " and ",
                      File.name(), "; build all its parts with one of them"));
      Found = File;
    }
  return Found ? Found->open() : nullptr;
}

/// Returns the handle with which `dlsym` finds the vendor's functions. It ends
/// the process if there is no such library.
void *vendorLibrary() {
  void *Loaded = loadedVendorLibrary();
  if (dlsym(RTLD_NEXT, GPUTAINT_QUOTED(GPU(Malloc))))
    return RTLD_NEXT;
  // The vendor's library may have been loaded for a library that the program
  // opened with RTLD_LOCAL. RTLD_NEXT does not search it then.
  if (Loaded)
    return Loaded;
  // The linker's `--as-needed` drops the vendor's library if this one defines
  // all that the program uses, so it may have to be loaded here.
  for (std::string_view Folder : {"", GPUTAINT_BUILD_VENDOR_LIB "/"})
    for (std::string_view Name : VendorLibraries)
      if (void *Library =
              dlopen(concat(Folder, Name).c_str(), RTLD_NOW | RTLD_LOCAL))
        return Library;
  refuse(concat("cannot find ", VendorLibraries[0], " or ", VendorLibraries[1],
                "; link it after gputaint's runtime"));
}

} // namespace

void *findReal(const char *Name) {
  // The handle is not looked up in the static's initialiser. A thread would
  // then hold the initialisation guard while it waits for the dynamic loader's
  // lock, whose owner may be waiting for that guard.
  static constinit std::atomic<void *> Library;
  if (!Library)
    Library = vendorLibrary();
  void *Found = dlsym(Library, Name);
  return Found ? Found : findElsewhere(Name);
}

} // namespace gputaint::api
