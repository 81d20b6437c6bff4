//===- Suppressions.cpp - Findings that the user has accepted -------------===//

#include "runtime/host/Suppressions.h"

#include "common/Text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>

namespace gputaint {
namespace {

bool covers(std::string_view Kind, abi::Finding Which) {
  return Kind == nameOf(Which) || (Kind == "leak" && abi::isLeak(Which));
}

bool matches(std::string_view Pattern, std::string_view Text) {
  bool FromStart = Pattern.starts_with('^'), ToEnd = Pattern.ends_with('$');
  Pattern = Pattern.substr(FromStart, Pattern.size() - FromStart - ToEnd);
  for (bool IsFirst = true;; IsFirst = false) {
    size_t Star = Pattern.find('*');
    std::string_view Piece = Pattern.substr(0, Star);
    bool IsLast = Star == std::string_view::npos;
    size_t At = IsLast && ToEnd ? Text.size() - Piece.size() : Text.find(Piece);
    if (At > Text.size() || !Text.substr(At).starts_with(Piece) ||
        (IsFirst && FromStart && At != 0))
      return false;
    if (IsLast)
      return true;
    Text.remove_prefix(At + Piece.size());
    Pattern.remove_prefix(Star + 1);
  }
}

/// Matches a pattern against `file:line`. A pattern that ends in a line number
/// must match all of it, so that `a.cu:1` does not match `a.cu:12`.
bool matchesLocation(std::string_view Pattern, const std::string &Location) {
  size_t Colon = Pattern.rfind(':');
  bool NamesLine =
      Colon != std::string_view::npos && parseNumber(Pattern.substr(Colon + 1));
  return matches(NamesLine ? concat(Pattern, '$') : Pattern, Location);
}

} // namespace

std::string Suppressions::load(const std::string &Path) {
  std::error_code Ignored;
  std::ifstream File(Path, std::ios::binary);
  if (!File || std::filesystem::is_directory(Path, Ignored))
    return concat("cannot read '", Path,
                  "': ", std::strerror(File ? EISDIR : errno));
  std::string Problem =
      parse(std::string(std::istreambuf_iterator<char>(File), {}));
  return Problem.empty() ? "" : concat(Path, ':', Problem);
}

std::string Suppressions::parse(std::string_view Text) {
  if (Text.starts_with("\xef\xbb\xbf"))
    Text.remove_prefix(3);
  size_t Number = 0;
  for (std::string_view Line : split(Text, '\n')) {
    ++Number;
    if (Line.find_first_of(std::string_view("\0\r", 2)) !=
        std::string_view::npos)
      return concat(Number, ": expected UTF-8 text with LF or CRLF line ends");
    if (Line.empty() || Line.starts_with('#'))
      continue;
    size_t Colon = Line.find(':');
    std::string_view Kind = trim(Line.substr(0, Colon));
    std::string_view Pattern =
        Colon == std::string_view::npos ? "" : trim(Line.substr(Colon + 1));
    if (Pattern.empty())
      return concat(Number, ": expected kind:pattern");
    bool IsValidKind = false;
    for (uint32_t Each = 1; Each < abi::FindingKinds; ++Each)
      IsValidKind |= covers(Kind, abi::Finding(Each));
    if (!IsValidKind)
      return concat(Number, ": '", Kind,
                    "' is neither a kind of finding nor 'leak'");
    Entries.push_back({std::string(Kind), std::string(Pattern)});
  }
  return "";
}

Suppressions::Entry *Suppressions::match(const Finding &F) {
  std::vector<std::string> Texts{F.Reason, F.Kernel, shortName(F.Kernel)};
  std::vector<std::string> Locations;
  for (const Stack *Frames : {&F.Frames, &F.LaunchFrames})
    for (const Frame &Each : *Frames) {
      Texts.insert(Texts.end(),
                   {Each.Function, shortName(Each.Function), Each.File});
      Locations.push_back(Each.location());
    }
  auto Found = std::ranges::find_if(Entries, [&](const Entry &E) {
    return covers(E.Kind, F.Kind) &&
           (std::ranges::any_of(Texts, std::bind_front(matches, E.Pattern)) ||
            std::ranges::any_of(Locations,
                                std::bind_front(matchesLocation, E.Pattern)));
  });
  return Found == Entries.end() ? nullptr : &*Found;
}

} // namespace gputaint
