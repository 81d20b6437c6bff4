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

namespace gputaint::api {

/// See VendorApi::growStacks().
void growStacks(int Context);
/// A reset has given the context its default limit again.
void forgetStackLimit(int Context);

} // namespace gputaint::api

#endif
