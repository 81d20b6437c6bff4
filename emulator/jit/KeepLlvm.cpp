//===- KeepLlvm.cpp - Keeps LLVM usable during exit -----------------------===//
//
// A kernel may first be launched from an exit handler or a static destructor.
// The objects that LLVM made for earlier kernels would be gone by then, so
// their destructors are never registered.
//
//===----------------------------------------------------------------------===//

#include "llvm-c/Core.h"

#include <dlfcn.h>

extern "C" __attribute__((visibility("default"))) int
__cxa_atexit(void (*Destructor)(void *), void *Object, void *Library) {
  Dl_info Caller{}, Llvm{};
  if (dladdr(Library, &Caller) &&
      dladdr(reinterpret_cast<void *>(&LLVMContextCreate), &Llvm) &&
      Caller.dli_fbase == Llvm.dli_fbase)
    return 0;
  return reinterpret_cast<decltype(&__cxa_atexit)>(
      dlsym(RTLD_NEXT, "__cxa_atexit"))(Destructor, Object, Library);
}
