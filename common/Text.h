//===- Text.h - Small string helpers ----------------------------*- C++ -*-===//
//
// The runtime is loaded into users' programs, and does not link LLVM. These
// helpers stand in for the few string functions of LLVM's that it would use.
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

// Returns its arguments as one string, formatted in the "C" locale. This is an
// object and not a function, so that argument-dependent lookup cannot pick
// another `concat`, such as LLVM's.
// NOLINTNEXTLINE(readability-identifier-naming)
inline constexpr auto concat = [](const auto &...Values) -> std::string {
  std::ostringstream OS;
  OS.imbue(std::locale::classic());
  (OS << ... << Values);
  return OS.str();
};

/// Returns \p Count and \p Noun with the right plural: "1 byte", "2 bytes".
std::string counted(uint64_t Count, std::string_view Noun);

std::string_view trim(std::string_view Text);
/// Splits \p Text at each \p Separator, and trims the spaces around each piece.
std::vector<std::string_view> split(std::string_view Text, char Separator);
/// Returns std::nullopt unless all of \p Text is a decimal number that fits.
std::optional<uint64_t> parseNumber(std::string_view Text);
std::string demangled(const std::string &Name);

/// Returns the name in a demangled \p Signature, without the result type and
/// the parameters.
std::string shortName(std::string_view Signature);
/// Returns \p Text with `?` in place of each control character, newlines
/// included, so that a name from a file cannot send commands to a terminal.
std::string printable(std::string_view Text);

/// These write a message to standard error, with `gputaint:` in front of the
/// first line. Each line goes through printable().
void say(std::string_view Message);
void sayLines(const std::vector<std::string> &Lines);

} // namespace gputaint

#endif
