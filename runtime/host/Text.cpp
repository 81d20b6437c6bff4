//===- Text.cpp - Small string helpers ------------------------------------===//

#include "runtime/host/Text.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cxxabi.h>
#include <memory>

namespace gputaint {

namespace {

std::string_view trim(std::string_view Text) {
  constexpr std::string_view Spaces = " \t\r\n";
  Text.remove_prefix(std::min(Text.find_first_not_of(Spaces), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Spaces) + 1);
}

} // namespace

std::string counted(uint64_t Count, std::string_view Noun) {
  return concat(Count, ' ', Noun, Count == 1 ? "" : "s");
}

std::vector<std::string_view> split(std::string_view Text, char Separator) {
  std::vector<std::string_view> Pieces;
  for (size_t End = 0; End != std::string_view::npos;
       Text.remove_prefix(End + 1)) {
    End = Text.find(Separator);
    Pieces.push_back(trim(Text.substr(0, End)));
  }
  return Pieces;
}

std::optional<uint64_t> parseNumber(std::string_view Text) {
  uint64_t Number = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Number);
  return Error == std::errc() && End == Text.end() ? std::optional(Number)
                                                   : std::nullopt;
}

std::string demangled(const std::string &Name) {
  if (!Name.starts_with("_Z"))
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Text(
      __cxxabiv1::__cxa_demangle(Name.c_str(), nullptr, nullptr, nullptr),
      std::free);
  return Text ? Text.get() : Name;
}

void say(std::string_view Message) {
  std::string Line = concat("gputaint: ", Message, '\n');
  std::ranges::replace_if(
      Line, [](unsigned char C) { return (C < ' ' && C != '\n') || C == 0x7f; },
      '?');
  std::fputs(Line.c_str(), stderr);
}

} // namespace gputaint
