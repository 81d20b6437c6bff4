//===- Doctor.h - gputaint doctor -------------------------------*- C++ -*-===//
//
// The doctor tells a user whether gputaint can work on this machine. It prints
// one line for each check, which starts with `ok`, `PROBLEM` or `note`, and a
// failed check says how to mend it.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_DOCTOR_H
#define GPUTAINT_TOOLS_DRIVER_DOCTOR_H

#include "tools/common/Process.h"
#include "tools/common/Toolchain.h"

namespace gputaint {

/// Checks the installation, prints a line for each part, and returns whether
/// programs can be built.
bool runDoctor();

/// Builds and runs a self-test on the card that is present, and returns whether
/// it passes. \p Architecture is the card's, or empty to have it detected.
bool runSelfTest(const std::string &Architecture);

/// Prints the line for the check called \p Name, and returns whether it passed.
/// \p Outcome is what the check found, or an error that says how to mend it.
/// A failure is marked as a problem if \p IsNeeded, and otherwise as a note.
bool printCheck(const std::string &Name, bool IsNeeded,
                llvm::Expected<std::string> Outcome);

/// Runs gputaint-clang++ with the arguments \p Words, and fails if it does.
llvm::Error buildWithDriver(Arguments Words);

/// Describes the system software through which programs reach the vendor's
/// cards: CUDA's driver API, or AMD's kernel module. Fails if there is none.
llvm::Expected<std::string> describeDriverApi(Vendor Which);

} // namespace gputaint

#endif
