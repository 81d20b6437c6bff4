//===- StackLimit.h - Room for the frames of tracked recursion --*- C++ -*-===//
//
// Tracking makes each frame of a recursive function larger, and the compiler
// cannot know how many frames there will be. So once such code is launched, the
// device gets a multiple of the stack size that the program has asked for. The
// program still reads and sets its own figure.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_STACKLIMIT_H
#define GPUTAINT_RUNTIME_API_STACKLIMIT_H

namespace gputaint::api {

/// Implements VendorApi::growStacks().
void growStacks(int Context);
/// Forgets the raised limit of a context, which a reset has set to the default.
void forgetStackLimit(int Context);

} // namespace gputaint::api

#endif
