//===- Printf.h - Device-side printf ----------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_PRINTF_H
#define GPUTAINT_EMULATOR_EXEC_PRINTF_H

namespace gputaint::emu {

/// \p Arguments holds the values, each at its natural alignment. As on a GPU,
/// the result is the number of arguments used, or -1 for a null format.
int devicePrintf(const char *Format, const char *Arguments);

} // namespace gputaint::emu

#endif
