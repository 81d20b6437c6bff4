//===- Lookup.cpp - Finds the functions that this library hides -----------===//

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

/// Returns the release of the vendor's library that the process has loaded, or
/// null. All calls that the runtime sees go to one library, so it cannot serve
/// a process that has two.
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

void *vendorLibrary() {
  void *Loaded = loadedVendorLibrary();
  if (dlsym(RTLD_NEXT, GPUTAINT_QUOTED(GPU(Malloc))))
    return RTLD_NEXT;
  // A library that the program opened may have loaded the vendor's, without
  // making its symbols global.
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
  // This is not initialised in its declaration, since a thread could then hold
  // the initialisation guard while it waits for the dynamic loader's lock.
  static constinit std::atomic<void *> Library;
  if (!Library)
    Library = vendorLibrary();
  void *Found = dlsym(Library, Name);
  return Found ? Found : findElsewhere(Name);
}

} // namespace gputaint::api
