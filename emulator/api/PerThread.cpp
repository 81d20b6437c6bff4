//===- PerThread.cpp - The calls for per-thread default streams -----------===//

#include "common/ExportedCall.h"
#include "emulator/api/Call.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <dlfcn.h>

namespace gputaint::emu {

namespace {

/// Finds a function of this library, and not the runtime's of the same name.
void *findInThisLibrary(const char *Name) {
  Dl_info Library{};
  dladdr(reinterpret_cast<void *>(&findInThisLibrary), &Library);
  return dlsym(dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), Name);
}

using Word = RegisterArgument;

/// Calls the plain form of a function, with another meaning for the null
/// stream.
template <SymbolName Name>
Status twinOf(Word A, Word B, Word C, Word D, Word E, Word F,
              StackArguments Rest) {
  static constinit std::atomic<void *> Plain;
  if (!Plain)
    Plain = findInThisLibrary(Name.Text);
  if (!Plain)
    return recordError(GPU(ErrorNotSupported));
  llvm::SaveAndRestore Meaning(NullStreamIsPerThread, true);
  return reinterpret_cast<decltype(&twinOf<Name>)>(Plain.load())(A, B, C, D, E,
                                                                 F, Rest);
}

} // namespace

#define VENDOR_CALL(...)
#define VENDOR_TWIN(Name, Suffix, ...)                                         \
  GPUTAINT_EXPORT_AS(Name Suffix, &twinOf<Name>)
#define ALL_VENDOR_CALLS
#include "common/VendorCalls.def"

} // namespace gputaint::emu
