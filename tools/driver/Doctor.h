//===- Doctor.h - gputaint doctor -------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_DOCTOR_H
#define GPUTAINT_TOOLS_DRIVER_DOCTOR_H

#include "tools/common/Toolchain.h"

#include <functional>

namespace gputaint {

/// Checks the installation, prints a line for each part, and returns whether
/// programs can be built.
bool runDoctor();

/// Builds and runs a self-test on the card that is present, and returns whether
/// it passes. \p Architecture is the card's, or empty to have it detected.
bool runSelfTest(const std::string &Architecture);

/// Prints one line of the doctor's. \p Test returns what it found, or throws a
/// UsageError that says how to mend it. Returns whether it has returned.
bool check(const std::string &Name, bool IsNeeded,
           const std::function<std::string()> &Test);
void require(bool Holds, const std::string &Otherwise);
/// Describes the vendor's driver, or throws if there is none.
std::string findDriver(Vendor Which);

} // namespace gputaint

#endif
