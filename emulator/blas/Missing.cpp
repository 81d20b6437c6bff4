//===- Missing.cpp - The functions of cuBLAS that are not emulated --------===//
//
// A framework imports many functions that one run never calls, so each function
// in the toolkit's headers gets a definition that fails. These are weak, and
// the real ones in the other files replace them.
//
//===----------------------------------------------------------------------===//

#include "emulator/device/Device.h"

namespace {

/// The value of CUBLAS_STATUS_NOT_SUPPORTED. The header that defines it cannot
/// be included, because its declarations would clash with the definitions
/// below.
constexpr int NotSupported = 15;

[[gnu::noinline]] int refuse(const char *Function) {
  gputaint::emu::printError(llvm::Twine(Function) + " is not emulated");
  return NotSupported;
}

} // namespace

#define CUBLAS_FUNCTION(Name)                                                  \
  extern "C" __attribute__((weak, visibility("default"))) int Name() {         \
    return refuse(#Name);                                                      \
  }
#include "CublasFunctions.def"
