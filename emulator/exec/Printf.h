//===- Printf.h - Device-side printf ----------------------------*- C++ -*-===//
//
// A kernel's output is formatted and printed at once, on the host thread that
// runs the kernel. CUDA passes the whole call to one function. HIP builds a
// message with several calls.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_PRINTF_H
#define GPUTAINT_EMULATOR_EXEC_PRINTF_H

#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <vector>

namespace gputaint::emu {

/// CUDA's `vprintf`. \p Arguments holds the values, each at its natural
/// alignment. As on a GPU, the result is the number of arguments used, or -1 if
/// the format is null.
int devicePrintf(const char *Format, const char *Arguments);

/// A message of HIP's that is still being built. The first string is the
/// format.
struct Message {
  std::FILE *To;
  std::deque<std::string> Strings;
  std::vector<uint64_t> Values;
};

/// These add a part to \p M, and return \p M as a number. If \p IsLast is set,
/// they print and delete the message, and return the number of characters.
uint64_t appendString(Message *M, const char *Text, uint64_t Size,
                      uint32_t IsLast);
uint64_t appendValues(Message *M, uint32_t Count, uint64_t V0, uint64_t V1,
                      uint64_t V2, uint64_t V3, uint64_t V4, uint64_t V5,
                      uint64_t V6, uint32_t IsLast);

} // namespace gputaint::emu

#endif
