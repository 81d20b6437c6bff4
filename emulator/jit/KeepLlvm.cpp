//===- KeepLlvm.cpp - Keeps LLVM usable during exit -----------------------===//
//
// A kernel may first be launched from an exit handler or a static destructor.
// The objects that LLVM made for earlier kernels would be gone by then, so
// their destructors are never registered.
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

/// Where the library that holds \p Address is loaded. `dladdr` would search all
/// its symbols, for each of LLVM's thousands of objects.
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
  // If only a library of the program's needs the emulator, the C library has
  // been loaded before it.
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
