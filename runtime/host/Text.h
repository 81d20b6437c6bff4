//===- Text.h - Small string helpers ----------------------------*- C++ -*-===//
//
// The runtime is loaded into users' programs, so it does not link LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_TEXT_H
#define GPUTAINT_RUNTIME_HOST_TEXT_H

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace gputaint {

template <typename... Parts> std::string concat(const Parts &...Values) {
  std::ostringstream OS;
  OS.imbue(std::locale::classic());
  (OS << ... << Values);
  return OS.str();
}

/// "1 byte", "2 bytes".
std::string counted(uint64_t Count, std::string_view Noun);

/// The pieces are trimmed.
std::vector<std::string_view> split(std::string_view Text, char Separator);
std::optional<uint64_t> parseNumber(std::string_view Text);
std::string demangled(const std::string &Name);

/// Writes a line that starts with `gputaint:` to standard error. Control
/// characters other than newlines are replaced.
void say(std::string_view Message);

} // namespace gputaint

#endif
