//===- PerThread.cpp - The calls for per-thread default streams -----------===//
//
// A program that is built for per-thread default streams calls a twin of each
// function, with a suffix such as `_ptsz`, in which the null stream means the
// thread's own. This file defines every twin that common/VendorCalls.def lists.
//
//===----------------------------------------------------------------------===//

#include "common/ExportedCall.h"
#include "emulator/api/Call.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <dlfcn.h>

namespace gputaint::emu {

namespace {

/// Returns the emulator's own function \p Name. An ordinary look-up could find
/// the taint runtime's, which would then see the call twice.
void *findInThisLibrary(const char *Name) {
  Dl_info Library{};
  dladdr(reinterpret_cast<void *>(&findInThisLibrary), &Library);
  return dlsym(dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), Name);
}

using Word = RegisterArgument;

/// The twin of the function \p Name. It calls that function with the same
/// arguments, while the null stream means the thread's own.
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
