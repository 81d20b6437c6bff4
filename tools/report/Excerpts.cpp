//===- Excerpts.cpp - The source lines that a page shows ------------------===//

#include "tools/report/Render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace llvm;

namespace gputaint::report {
namespace {

constexpr uint64_t LinesAround = 2, MaxFileBytes = 16 << 20, MaxColumns = 240;

using LinesByFile = std::map<std::string, std::set<uint64_t>>;

/// Adds to \p Lines the place of every frame anywhere in \p Value.
void collectLines(const Json &Value, LinesByFile &Lines) {
  if (Value.contains("line") && Value["line"] != 0)
    Lines[Value["file"]].insert(Value["line"].get<uint64_t>());
  else if (Value.is_structured())
    for (const Json &Inner : Value)
      collectLines(Inner, Lines);
}

/// Whether \p Path is a source file of a reasonable size. A report can come
/// from anywhere, and must not be able to get any other file copied into a
/// page.
bool isSource(const std::filesystem::path &Path) {
  std::error_code Failed;
  std::filesystem::path Real = canonical(Path, Failed);
  return !Failed && is_regular_file(Real, Failed) &&
         file_size(Real, Failed) <= MaxFileBytes &&
         is_contained<StringRef>({".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh",
                                  ".h", ".hh", ".hip", ".hpp", ".hxx", ".inc",
                                  ".inl"},
                                 Real.extension().string());
}

bool isInWord(char C) { return isAlnum(C) || C == '_'; }

/// Returns the length of the literal or comment at the start of \p Text, or 0
/// if there is none. \p IsRaw says that an `R` comes before it.
size_t hiddenLength(StringRef Text, bool IsRaw) {
  auto Through = [&](StringRef End, size_t From) {
    return std::min(Text.find(End, From), Text.size() - End.size()) +
           End.size();
  };
  if (Text.starts_with("/*"))
    return Through("*/", 2);
  if (size_t Open = Text.find('('); IsRaw && Text[0] == '"' && Open <= 17)
    return Through((")" + Text.slice(1, Open) + "\"").str(), Open);
  size_t At = 1;
  if (isDigit(Text[0])) {
    while (At < Text.size() &&
           (isInWord(Text[At]) || Text[At] == '.' || Text[At] == '\''))
      ++At;
    return At;
  }
  if (!Text.starts_with("//") && Text[0] != '"' && Text[0] != '\'')
    return 0;
  for (; At < Text.size() && Text[At] != '\n'; ++At)
    if (Text[At] == '\\')
      At += Text.substr(At + 1).starts_with("\r\n") ? 2 : 1;
    else if (Text[0] != '/' && Text[At] == Text[0])
      return At + 1;
  return std::min(At, Text.size());
}

/// Returns \p Text with its literals and comments hidden, since test keys are
/// often written in the source. Each line keeps its number.
std::string masked(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    size_t Length = hiddenLength(Text, Result.ends_with('R'));
    if (Length != 0) {
      const char *Quote = Text[0] == '"' ? "\"" : "";
      Result += (Twine(Text[0] == '/' ? "/* … */" : Quote) +
                 (Text[0] == '/' ? "" : "…") + Quote)
                    .str();
      Result.append(Text.take_front(Length).count('\n'), '\n');
    } else {
      Length = std::max<size_t>(Text.take_while(isInWord).size(), 1);
      Result += Text.take_front(Length);
    }
    Text = Text.substr(Length);
  }
  return Result;
}

} // namespace

Json readExcerpts(const Json &Report, const Settings &Options) {
  LinesByFile Lines;
  if (Options.Source != Settings::None)
    collectLines(Report["findings"], Lines);
  Json Files = Json::array();
  for (const auto &[Name, Numbers] : Lines) {
    std::filesystem::path Path = Options.SourceRoot / Name;
    if (!isSource(Path))
      continue;
    ErrorOr<std::unique_ptr<MemoryBuffer>> File =
        MemoryBuffer::getFile(Path.string());
    if (!File)
      continue;
    StringRef Whole = (*File)->getBuffer();
    Whole.consume_front("\xef\xbb\xbf");
    std::string Text =
        Options.Source == Settings::Masked ? masked(Whole) : Whole.str();
    // Each line comes once, so it is appended with no search for its key.
    Json::object_t Shown;
    uint64_t Number = 0;
    for (StringRef Line : split(Text, '\n')) {
      ++Number;
      auto Near = Numbers.lower_bound(Number - std::min(Number, LinesAround));
      if (Near != Numbers.end() && *Near <= Number + LinesAround)
        Shown.emplace_back(std::to_string(Number),
                           Line.rtrim().take_front(MaxColumns).str());
    }
    Files.push_back({Name, Shown});
  }
  return Files;
}

} // namespace gputaint::report
