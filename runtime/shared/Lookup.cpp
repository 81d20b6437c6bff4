//===- Lookup.cpp - Finds the functions that this library hides -----------===//

#include "runtime/api/Real.h"

#include "common/Text.h"

#include <cstdlib>
#include <dlfcn.h>

namespace gputaint::api {
namespace {

/// `--as-needed` drops the vendor's library if this one defines all that is
/// used.
void *vendorLibrary() {
  if (dlsym(RTLD_NEXT, GPUTAINT_QUOTED(GPU(Malloc))))
    return RTLD_NEXT;
  for (std::string_view Folder : {"", GPUTAINT_BUILD_VENDOR_LIB "/"})
    for (std::string_view Name : VendorLibraries)
      if (void *Library =
              dlopen(concat(Folder, Name).c_str(), RTLD_NOW | RTLD_LOCAL))
        return Library;
  say(concat("error: cannot find ", VendorLibraries[0],
             "; link it after gputaint's runtime"));
  std::_Exit(EXIT_FAILURE);
}

} // namespace

void *findReal(const char *Name) {
  // A guard on this could be held while the loader's lock is waited for.
  static constinit std::atomic<void *> Library;
  if (!Library)
    Library = vendorLibrary();
  void *Found = dlsym(Library, Name);
  return Found ? Found : findElsewhere(Name);
}

} // namespace gputaint::api
