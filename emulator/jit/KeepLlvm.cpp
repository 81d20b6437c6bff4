//===- KeepLlvm.cpp - Keeps LLVM usable during exit -----------------------===//
//
// A program may launch a kernel for the first time from an exit handler or a
// static destructor, and the JIT must then still work. LLVM creates many of its
// static objects at their first use, which is after the program has registered
// its own handlers. They would therefore be destroyed before those handlers
// run, and LLVM has no setting that prevents this.
//
// So the emulator defines `__cxa_atexit`, through which every static destructor
// in the process is registered. It drops those that come from LLVM's library,
// and passes all others on to the C library.
//
// This workaround can go when libLLVM no longer has static objects with
// destructors, or the emulator no longer compiles in the program's process.
//
//===----------------------------------------------------------------------===//

#include "llvm-c/Core.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <span>

namespace {

/// Returns the address at which the library that holds \p Address is loaded.
/// `dladdr` would do, but it also searches the library's symbols, and this runs
/// for each of LLVM's thousands of static objects.
uint64_t baseOf(const void *Address) {
  auto Found = reinterpret_cast<uint64_t>(Address);
  auto Visit = [](dl_phdr_info *Info, size_t, void *Wanted) {
    uint64_t &Place = *static_cast<uint64_t *>(Wanted);
    for (const Elf64_Phdr &Part : std::span(Info->dlpi_phdr, Info->dlpi_phnum))
      if (Part.p_type == PT_LOAD &&
          Place - Info->dlpi_addr - Part.p_vaddr < Part.p_memsz) {
        Place = Info->dlpi_addr;
        return 1;
      }
    return 0;
  };
  dl_iterate_phdr(Visit, &Found);
  return Found;
}

} // namespace

extern "C" __attribute__((visibility("default"))) int
__cxa_atexit(void (*Destructor)(void *), void *Object, void *Library) {
  if (baseOf(Library) == baseOf(reinterpret_cast<void *>(&LLVMContextCreate)))
    return 0;
  // RTLD_NEXT finds nothing if the C library was loaded before the emulator.
  // That happens when only one of the program's libraries needs the emulator.
  void *Real = dlsym(RTLD_NEXT, "__cxa_atexit");
  if (!Real)
    Real = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "__cxa_atexit");
  return reinterpret_cast<decltype(&__cxa_atexit)>(Real)(Destructor, Object,
                                                         Library);
}

/// One of the destructors that are skipped would have flushed this stream. That
/// matters where the emulator is preloaded into one of LLVM's own tools, as it
/// is in every child of a program that `gputaint run` has started.
__attribute__((destructor)) static void flushOutput() { llvm::outs().flush(); }
