//===- Doctor.h - gputaint doctor -------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_DOCTOR_H
#define GPUTAINT_TOOLS_DRIVER_DOCTOR_H

namespace gputaint {

/// Prints each check. Returns whether programs can be built and emulated.
bool runDoctor();

} // namespace gputaint

#endif
