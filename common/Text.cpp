//===- Text.cpp - Small string helpers ------------------------------------===//

#include "common/Text.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cxxabi.h>
#include <memory>

namespace gputaint {

std::string_view trim(std::string_view Text) {
  constexpr std::string_view Spaces = " \t\r\n";
  Text.remove_prefix(std::min(Text.find_first_not_of(Spaces), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Spaces) + 1);
}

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

std::string shortName(std::string_view Signature) {
  size_t Depth = 0, Begin = 0, End = Signature.size();
  for (size_t At = Signature.size(); At-- != 0 && Begin == 0;) {
    char C = Signature[At];
    Depth += C == ')' || C == '>';
    Depth -= Depth != 0 && (C == '(' || C == '<');
    if (Depth == 0 && C == '(' && End == Signature.size())
      End = At;
    else if (Depth == 0 && C == ' ' && At < End)
      Begin = At + 1;
  }
  std::string_view Name = Signature.substr(Begin, End - Begin);
  constexpr std::string_view Unnamed = "(anonymous namespace)::";
  return std::string(
      Name.substr(Name.starts_with(Unnamed) ? Unnamed.size() : 0));
}

std::string printable(std::string_view Text) {
  std::string Result(Text);
  for (size_t At = 0; At < Text.size(); ++At) {
    auto Byte = [&](size_t Index) {
      return Index < Text.size() ? uint8_t(Text[Index]) : 0;
    };
    // UTF-8 has a second set of controls, from U+0080 to U+009F.
    if (Byte(At) == 0xc2 && Byte(At + 1) >= 0x80 && Byte(At + 1) < 0xa0)
      Result.replace(At, 2, "??");
    else if (Byte(At) < ' ' || Byte(At) == 0x7f ||
             (Byte(At) >= 0x80 && Byte(At) < 0xa0 && Byte(At - 1) < 0x80))
      Result[At] = '?';
  }
  return Result;
}

void say(std::string_view Message) { sayLines({std::string(Message)}); }

void sayLines(const std::vector<std::string> &Lines) {
  std::string Text = "gputaint: ";
  for (const std::string &Line : Lines)
    Text += printable(Line) + '\n';
  std::fputs(Text.c_str(), stderr);
}

} // namespace gputaint
