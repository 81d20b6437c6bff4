//===- NvccLine.cpp - A command line with nvcc's options ------------------===//

#include "tools/driver/NvccLine.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/OptionParser.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/NvccOptions.h"

#include <algorithm>
#include <fstream>

namespace gputaint {
namespace {

std::string_view withoutMarks(std::string_view Name) {
  return Name.substr(0, Name.find_first_of("*?+"));
}

std::string_view longName(const NvccOption &Option) {
  return withoutMarks(split(Option.Names, ' ').front());
}

/// One of an option's names, with the marks that NvccOption::Names explains.
struct MarkedName {
  bool hasMark(char Mark) const { return Text.find(Mark) != Text.npos; }

  const NvccOption *Option;
  std::string_view Text;
};

/// Every way to write each option in NvccOptions.cpp. The two lists are
/// parallel: Names has the name from which each spelling comes.
struct NvccSpellings {
  NvccSpellings();

  std::vector<OptionSpelling> Spellings;
  std::vector<MarkedName> Names;
};

NvccSpellings::NvccSpellings() {
  using enum OptionSpelling::DashesTy;
  using enum OptionSpelling::FormTy;
  for (const NvccOption &Option : nvccOptions())
    for (std::string_view Marked : split(Option.Names, ' ')) {
      std::string Name(withoutMarks(Marked));
      if (Name.empty())
        continue;
      if (Option.Form == NvccOption::Flag) {
        Spellings.push_back({Name, AnyDashes, Flag});
      } else {
        Spellings.push_back({Name + "=", AnyDashes, Joined});
        // A value that is joined with no `=` follows only one dash, or else
        // `--library` would also be `-l` with the value "ibrary". The name `x`
        // has no longer form, so it takes two dashes as well.
        if (Marked.ends_with('+'))
          Spellings.push_back(
              {Name, Name == "x" ? AnyDashes : OneDash, JoinedOrSeparate});
        else
          Spellings.push_back({Name, AnyDashes, Separate});
      }
      Names.resize(Spellings.size(), {&Option, Marked});
    }
}

/// Returns the rows of the option that starts at \p First.
std::span<const NvccOption> rowsOf(const NvccOption &First) {
  const NvccOption *End = &First + 1;
  while (End != std::to_address(nvccOptions().end()) && End->Names.empty())
    ++End;
  return {&First, End};
}

/// Returns the row of \p Option that is for \p Value, or null.
const NvccOption *rowFor(const NvccOption &Option, std::string_view Value) {
  for (const NvccOption &Row : rowsOf(Option))
    if (Row.Values.empty() ||
        (Row.Values == "NUMBER"
             ? parseNumber(Value).has_value()
             : std::ranges::count(split(Row.Values, '|'), Value) != 0))
      return &Row;
  return nullptr;
}

/// Splits \p List as nvcc does, at each comma that is neither escaped nor in
/// quotes.
Arguments splitList(std::string_view List) {
  Arguments Items(1);
  bool IsQuoted = false;
  for (size_t I = 0; I < List.size(); ++I) {
    if (List.substr(I, 2) == "\\," || List.substr(I, 2) == "\\\"") {
      Items.back() += List[++I];
    } else if (List[I] == ',' && !IsQuoted) {
      Items.emplace_back();
    } else {
      IsQuoted ^= List[I] == '"';
      Items.back() += List[I];
    }
  }
  std::erase(Items, "");
  return Items;
}

/// Returns the items in the \p Value of \p Option, as nvcc's tools would see
/// them. nvcc runs those through a shell, which removes the quotes of all but a
/// macro's definition, and splits the options for a tool at spaces.
Arguments itemsOf(const NvccOption &Option, const std::string &Value) {
  if (Option.Form != NvccOption::List)
    return {Value};
  std::string_view Name = longName(Option);
  Arguments Items;
  for (std::string &Item : splitList(Value)) {
    if (Name.ends_with("-options")) {
      append(Items, shellWords(Item));
      continue;
    }
    if (Name != "define-macro")
      std::erase(Item, '"');
    Items.push_back(Item);
  }
  return Items;
}

unsigned scopesOf(NvccOption::EffectTy Effect) {
  switch (Effect) {
  case NvccOption::Sources:
    return ForSources;
  case NvccOption::Cxx:
    return ForCuda | ForCxx;
  case NvccOption::Cuda:
    return ForCuda;
  case NvccOption::Host:
    return ForSources | ForLink | HostOnly;
  case NvccOption::Linker:
    return ForLink;
  default:
    return 0;
  }
}

/// How a host compiler's option applies, by the start of its name. The first
/// row that fits is used, and any other option applies everywhere.
struct HostRule {
  std::string_view Prefixes;
  unsigned Scopes;
};

constexpr unsigned Everywhere = ForSources | ForLink;

constexpr HostRule HostRules[] = {
    // These change only speed or size. Clang lacks them, or would make objects
    // that the host's own linker cannot read.
    {"-flto -fno-lto -ffat-lto -fno-fat-lto -fuse-linker-plugin "
     "-fno-gnu-unique",
     0},
    {"-std=c++ -std=gnu++", ForCuda | ForCxx},
    {"-std=", ForC},
    // These change what the source means, on which host and device code must
    // agree.
    {"-fsigned-char -funsigned-char -fno-signed-char -fshort- -fpack-struct "
     "-fexceptions -fno-exceptions -frtti -fno-rtti -fpermissive -fms- "
     "-ftemplate- -fconstexpr- -fchar8_t -fno-char8_t -fcoroutines "
     "-fno-access-control -fno-operator-names -fno-strict-aliasing -fwrapv "
     "-fmacro-prefix-map -ffile-prefix-map -fdebug-prefix-map",
     Everywhere},
    // These are for clang's driver, or clang keeps them to the host by itself.
    {"-fopenmp -fgpu- -fno-gpu- -fcuda- -fdiagnostics- -fuse-ld -ftime-trace",
     Everywhere},
    {"-O -g -f -pg --coverage", Everywhere | HostOnly},
};

} // namespace

NvccLine::NvccLine(const Arguments &Given, Grammar Which)
    : Which(Which), IsForNvcc(Which == Grammar::Nvcc) {
  parse(Given, 0);
  if (!FirstUnknown.empty() && !has("forward-unknown-opts") &&
      !has("forward-unknown-to-host-compiler") &&
      !has("forward-unknown-to-host-linker"))
    exitWithError("unknown option '" + FirstUnknown +
                  "'; pass an option for host code with -Xcompiler, and see "
                  "--help for nvcc's");
}

std::string NvccLine::value(std::string_view Name) const {
  return has(Name) ? Values.at(Name).back() : "";
}

Arguments NvccLine::values(std::string_view Name) const {
  return has(Name) ? Values.at(Name) : Arguments();
}

/// Parses \p Given. \p Depth counts the options files that have led here.
void NvccLine::parse(const Arguments &Given, unsigned Depth) {
  static const NvccSpellings Table;
  static const OptionParser Parser(Table.Spellings);
  for (unsigned Index = 0; Index < Given.size();) {
    const std::string &Word = Given[Index];
    OptionParser::Match Parsed = Parser.match(std::span(Given).subspan(Index));
    const MarkedName *Found =
        Parsed.Spelling ? &Table.Names[*Parsed.Spelling] : nullptr;
    Arguments Items;
    if (Found)
      Items = itemsOf(*Found->Option, Parsed.Value);
    if (Found && Found->hasMark('?') &&
        !std::ranges::all_of(Items, [&](const std::string &Item) {
          return rowFor(*Found->Option, Item);
        }))
      Found = nullptr;
    if (Found && Found->hasMark('*') && Which == Grammar::Clang)
      Found = nullptr;

    if (Found) {
      IsForNvcc |= !Found->hasMark('?');
      std::string Spelled(llvm::StringRef(Parsed.Name).rtrim('='));
      for (const std::string &Item : Items)
        apply(*Found->Option, Spelled, Item, Depth);
      Index += Parsed.Length;
      continue;
    }
    if (Parsed.LacksValue && Which == Grammar::Nvcc && Word != "-Werror")
      exitWithError("'" + Word + "' needs a value");
    addUnknown(Given[Index++]);
    if (takesNextWord(Word) && Index < Given.size())
      Pieces.push_back({Given[Index++], Pieces.back().Scopes});
  }
}

void NvccLine::apply(const NvccOption &Option, const std::string &Spelling,
                     const std::string &Value, unsigned Depth) {
  const NvccOption *Row = rowFor(Option, Value);
  if (!Row) {
    std::string Choices;
    for (const NvccOption &Each : rowsOf(Option))
      Choices += concat(Choices.empty() ? "" : "|", Each.Values);
    exitWithError(Spelling + " takes " + Choices + ", not '" + Value + "'");
  }
  if (Row->Effect == NvccOption::Refused)
    exitWithError(concat(Spelling, Value.empty() ? "" : "=", Value,
                         " is not supported: ", Row->Text));

  std::string_view Name = longName(Option);
  Values[Name].push_back(Value);
  NeedsSteps |= Row->Effect == NvccOption::Steps;
  if (unsigned Scopes = scopesOf(Row->Effect)) {
    for (std::string_view Word : split(Row->Text, ' '))
      Pieces.push_back({Word.ends_with('%')
                            ? concat(Word.substr(0, Word.size() - 1), Value)
                            : std::string(Word),
                        Scopes});
  } else if (Name == "compiler-options") {
    addForHost(Value, Everywhere);
  } else if (Name == "options-file") {
    constexpr unsigned MaxDepth = 16;
    if (!std::ifstream(Value))
      exitWithError("cannot read the options file '" + Value + "'");
    if (Depth == MaxDepth)
      exitWithError("the options file '" + Value + "' includes itself");
    parse(expandResponseFiles({"@" + Value}), Depth + 1);
  }
}

/// Adds an option for the host's compiler, with \p Scopes unless HostRules has
/// a row for it.
void NvccLine::addForHost(const std::string &Word, unsigned Scopes) {
  auto Fits = [&](const HostRule &Rule) {
    return std::ranges::any_of(
        split(Rule.Prefixes, ' '),
        [&](std::string_view Prefix) { return Word.starts_with(Prefix); });
  };
  if (const HostRule *Rule = std::ranges::find_if(HostRules, Fits);
      Rule != std::end(HostRules))
    Scopes = Rule->Scopes;
  Pieces.push_back({Word, Scopes});
}

/// Adds a word that is not in the table: an input, one of gputaint's options,
/// or an option that may be forwarded to the host's compiler.
void NvccLine::addUnknown(const std::string &Word) {
  if (Which == Grammar::Clang || !Word.starts_with('-')) {
    Pieces.push_back({Word, AsGiven});
  } else if (BuildOptions().take(Word)) {
    Pieces.push_back({Word, Everywhere});
  } else {
    if (FirstUnknown.empty())
      FirstUnknown = Word;
    addForHost(Word, Everywhere);
  }
}

std::string NvccLine::help() {
  std::string Text;
  for (const NvccOption &Row : nvccOptions()) {
    std::vector<std::string_view> Names = split(Row.Names, ' ');
    for (std::string_view Name : Names)
      if (!Name.empty() && (Name != Names.back() || Names.size() == 1))
        Text += concat("  --", withoutMarks(Name), " (-",
                       withoutMarks(Names.back()), ")\n");
    Text += concat("      ", Row.Values, Row.Values.empty() ? "" : ": ");
    if (scopesOf(Row.Effect) != 0)
      Text += "becomes ";
    else if (Row.Effect == NvccOption::Harmless)
      Text += "has no effect: ";
    else if (Row.Effect == NvccOption::Refused)
      Text += "is refused: ";
    Text += concat(Row.Text, '\n');
  }
  return Text;
}

} // namespace gputaint
