//===- Sources.cpp - Named secrets, and GPUTAINT_SOURCES ------------------===//

#include "runtime/host/Sources.h"

#include "common/Text.h"

#include <algorithm>

namespace gputaint {

namespace {

constexpr size_t None = std::string_view::npos;

/// Removes `[A:B]` from the end of \p Entry, and stores it in \p Rule. Returns
/// an error message, or an empty string.
std::string parseRange(std::string_view &Entry, SourceRule &Rule) {
  if (Entry.find_first_of("[]") == None)
    return "";
  size_t Open = Entry.rfind('[');
  if (Open != None && Entry.ends_with(']')) {
    std::vector Bounds =
        split(Entry.substr(Open + 1, Entry.size() - Open - 2), ':');
    std::optional Begin = parseNumber(Bounds.front()),
                  End = parseNumber(Bounds.back());
    if (Bounds.size() == 2 && Begin && End && *Begin < *End) {
      Rule.Begin = *Begin;
      Rule.End = *End;
      Entry = Entry.substr(0, Open);
      return "";
    }
  }
  return "a byte range is [A:B], with A less than B";
}

std::string parsePlace(std::string_view Entry, SourceRule &Rule) {
  size_t Colon = Entry.find(':');
  std::string_view Kind = Entry.substr(0, Colon);
  std::string_view Rest = Colon == None ? "" : Entry.substr(Colon + 1);
  if (Entry == "all")
    return "";
  if (Kind == "symbol") {
    Rule.Kind = SourceRule::Symbol;
    Rule.Subject = Rest;
    return Rest.empty() ? "expected symbol:NAME" : "";
  }
  if (Kind == "alloc") {
    std::optional Index = parseNumber(Rest);
    Rule.Kind = SourceRule::Index;
    Rule.Number = Index.value_or(0);
    return Index ? "" : "expected alloc:N, with N from 0";
  }
  if (Kind != "site")
    return "expected all, alloc:N, symbol:NAME or site:FILE:LINE";
  Colon = Rest.rfind(':');
  Rule.Kind = SourceRule::Site;
  Rule.Subject = Rest.substr(0, Colon);
  Rule.Number = parseNumber(Rest.substr(Colon + 1)).value_or(0);
  return Colon == None || Colon == 0 || Rule.Number == 0
             ? "expected site:FILE:LINE"
             : "";
}

} // namespace

std::string parseSourceRules(std::string_view Text,
                             std::vector<SourceRule> &Rules) {
  std::vector Entries = split(Text, ',');
  if (Entries.size() == 1 && Entries.front().empty())
    return "";
  for (std::string_view Entry : Entries) {
    SourceRule &Rule = Rules.emplace_back();
    Rule.Text = Entry;
    std::string Problem = parseRange(Entry, Rule);
    if (Problem.empty())
      Problem = parsePlace(Entry, Rule);
    if (!Problem.empty())
      return concat("bad entry '", Rule.Text, "': ", Problem);
  }
  return "";
}

bool SourceRule::matchesSymbol(const std::string &Name) const {
  std::string Plain = demangled(Name);
  return Kind == Symbol && (Name == Subject || Plain == Subject ||
                            Plain.ends_with("::" + Subject));
}

bool SourceRule::matchesSite(const Stack &Frames) const {
  std::string File = Subject.starts_with("./") ? Subject.substr(2) : Subject;
  return Kind == Site && std::ranges::any_of(Frames, [&](const Frame &F) {
           return F.Line == Number &&
                  (F.File == File || F.File.ends_with("/" + File));
         });
}

} // namespace gputaint
