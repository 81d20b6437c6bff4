//===- StackLimit.h - Room for the frames of tracked recursion --*- C++ -*-===//
//
// Tracking makes each frame of a recursive function larger, and the compiler
// cannot know how many there will be. So once such code is launched, the device
// gets a multiple of the stack that the program has asked for. The program
// still sees and sets its own figure.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_STACKLIMIT_H
#define GPUTAINT_RUNTIME_API_STACKLIMIT_H

#include "runtime/api/Real.h"

namespace gputaint::api {

/// See Driver::growStacks().
void growStacks(int Ordinal);
/// A reset has given the device its default limit again.
void forgetStackLimit(int Ordinal);

/// These take the outcome of the program's own calls on the current device.
Status limitSet(Status Error, int Limit);
Status limitRead(Status Error, int Limit, size_t *Value);

} // namespace gputaint::api

#endif
