//===- Text.h - Small string helpers ----------------------------*- C++ -*-===//
//
// The runtime is loaded into users' programs, so it does not link LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_TEXT_H
#define GPUTAINT_COMMON_TEXT_H

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace gputaint {

// An object, so that an argument's namespace cannot offer another function.
// NOLINTNEXTLINE(readability-identifier-naming)
inline constexpr auto concat = [](const auto &...Values) -> std::string {
  std::ostringstream OS;
  OS.imbue(std::locale::classic());
  (OS << ... << Values);
  return OS.str();
};

/// "1 byte", "2 bytes".
std::string counted(uint64_t Count, std::string_view Noun);

std::string_view trim(std::string_view Text);
/// The pieces are trimmed.
std::vector<std::string_view> split(std::string_view Text, char Separator);
std::optional<uint64_t> parseNumber(std::string_view Text);
std::string demangled(const std::string &Name);

/// A demangled function's name without its result and its parameters.
std::string shortName(std::string_view Signature);
/// Replaces each character that a terminal would act on, newlines too.
std::string printable(std::string_view Text);

/// Writes a line that starts with `gputaint:` to standard error, printable.
void say(std::string_view Message);
void sayLines(const std::vector<std::string> &Lines);

} // namespace gputaint

#endif
