//===- FatBinary.h - Picks the code that an sm_90 would run -------------------------*- C++ -*-===//
//
// A program may hand the driver a fat binary with code for several chips, a single cubin, or PTX.
// These functions get an sm_90 cubin out of any of those.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_FATBINARY_H
#define GPUTAINT_TEST_MACHINE_FATBINARY_H

#include "llvm/Support/Error.h"

namespace gputaint::machine {

/// Returns the fat binary, cubin or PTX that starts at \p Data and has at most \p Limit bytes. The
/// result is empty if it is none of those, or is cut short.
llvm::StringRef findBinary(const char *Data, uint64_t Limit = UINT64_MAX);

/// Returns the sm_90 cubin in \p Binary. If there is none, this assembles the newest PTX that an
/// sm_90 can run, as the driver does.
llvm::Expected<std::string> selectCubin(llvm::StringRef Binary);

} // namespace gputaint::machine

#endif
