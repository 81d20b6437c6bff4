//===- Lookup.cpp - Finds the vendor's functions in a static link ---------===//
//
// Here the runtime's functions have the names that the linker's `--wrap` option
// calls for, and the vendor's keep their own. Assemble.cmake renames them, and
// writes the table of the vendor's functions.
//
//===----------------------------------------------------------------------===//

#include <cstring>
#include <dlfcn.h>

/// The table ends with a null name. An address is null if the program is not
/// linked with that function.
struct LinkedFunction { // NOLINT(misc-use-internal-linkage)
  const char *Name;
  void *Address;
};
extern "C" const LinkedFunction GputaintLinkedFunctions[];

namespace gputaint::api {

// These two are declared in runtime/api/Real.h, which needs a vendor's headers.
void *findElsewhere(const char *Name);

// NOLINTNEXTLINE(misc-use-internal-linkage)
void *findReal(const char *Name) {
  for (const LinkedFunction *Each = GputaintLinkedFunctions; Each->Name; ++Each)
    if (Each->Address && std::strcmp(Each->Name, Name) == 0)
      return Each->Address;
  void *Found = dlsym(RTLD_DEFAULT, Name);
  return Found ? Found : findElsewhere(Name);
}

} // namespace gputaint::api
