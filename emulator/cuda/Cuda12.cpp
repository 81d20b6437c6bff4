//===- Cuda12.cpp - Serves programs that were built with CUDA 12 ----------===//
//
// One emulator serves both major versions of CUDA, whichever headers it was
// compiled with. Where the two give a function different names, the emulator
// defines both. Where one name has two lists of parameters, the emulator must
// know which the program means. A real program shows that by the libcudart that
// it loads. So an emulated program of CUDA 12 is linked with an empty library,
// whose name the emulator looks for.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include "llvm/Support/Path.h"

#include <link.h>

using namespace gputaint::emu;

namespace {

int isLibraryOfCuda12(dl_phdr_info *File, size_t /*Size*/, void * /*Unused*/) {
  llvm::StringRef Name = llvm::sys::path::filename(File->dlpi_name);
  // The real library is there if the emulator has been preloaded over it.
  return Name == "libgputaint_emulator_cuda12.so" ||
         Name.starts_with("libcudart.so.12");
}

} // namespace

int gputaint::emu::runtimeVersion() {
  constexpr int Cuda12 = 12090, Cuda13 = std::max(CUDART_VERSION, 13000);
  // An ordinary static variable has a guard, which would be held while this
  // waits for the dynamic loader's lock. That could deadlock.
  static constinit std::atomic<int> Version;
  if (Version == 0)
    Version = dl_iterate_phdr(isLibraryOfCuda12, nullptr) ? Cuda12 : Cuda13;
  return Version;
}

bool gputaint::emu::hasCuda12Signatures() { return runtimeVersion() < 13000; }

// CUDA 13 has dropped these names.
UNTYPED(cudaThreadExit, ) { return cudaDeviceReset(); }
UNTYPED(cudaThreadSynchronize, ) { return cudaDeviceSynchronize(); }
UNTYPED(cudaThreadSetLimit, cudaLimit Limit, size_t Value) {
  return cudaDeviceSetLimit(Limit, Value);
}
UNTYPED(cudaThreadGetLimit, size_t *Out, cudaLimit Limit) {
  return cudaDeviceGetLimit(Out, Limit);
}
UNTYPED(cudaThreadSetCacheConfig, cudaFuncCache Config) {
  return cudaDeviceSetCacheConfig(Config);
}
UNTYPED(cudaEventElapsedTime_v2, float *Out, cudaEvent_t Start,
        cudaEvent_t End) {
  return cudaEventElapsedTime(Out, Start, End);
}
