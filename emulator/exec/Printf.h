//===- Printf.h - Device-side printf ----------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_PRINTF_H
#define GPUTAINT_EMULATOR_EXEC_PRINTF_H

#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <vector>

namespace gputaint::emu {

/// \p Arguments holds the values, each at its natural alignment. As on a GPU,
/// the result is the number of arguments used, or -1 for a null format.
int devicePrintf(const char *Format, const char *Arguments);

/// HIP sends a message in parts, of which the first is the format.
struct Message {
  std::FILE *To;
  std::deque<std::string> Strings;
  std::vector<uint64_t> Values;
};

/// These return \p M; but the last part prints and deletes it, and gives the
/// number of characters.
uint64_t appendString(Message *M, const char *Text, uint64_t Size,
                      uint32_t IsLast);
uint64_t appendValues(Message *M, uint32_t Count, uint64_t V0, uint64_t V1,
                      uint64_t V2, uint64_t V3, uint64_t V4, uint64_t V5,
                      uint64_t V6, uint32_t IsLast);

} // namespace gputaint::emu

#endif
