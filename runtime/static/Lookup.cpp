//===- Lookup.cpp - Finds the vendor's functions in a static link ---------===//
//
// In a static link, the runtime's functions have the prefix `__wrap_`, to which
// the linker's `--wrap` option sends the program's calls, and the vendor's
// functions keep their own names. `dlsym` cannot find those, so Assemble.cmake
// writes a table of them.
//
//===----------------------------------------------------------------------===//

#include <cstring>
#include <dlfcn.h>

/// One entry of that table, which ends with a null name. The address is null if
/// the program is not linked with the function.
struct LinkedFunction { // NOLINT(misc-use-internal-linkage)
  const char *Name;
  void *Address;
};
extern "C" const LinkedFunction GputaintLinkedFunctions[];

namespace gputaint::api {

// findElsewhere() and findReal() are declared in runtime/api/Real.h, which
// cannot be included here because it needs a vendor's headers.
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
