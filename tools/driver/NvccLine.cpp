//===- NvccLine.cpp - A command line with nvcc's options ------------------===//

#include "tools/driver/NvccLine.h"

#include "common/Text.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/NvccOptions.h"

#include "llvm/Option/Arg.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"
#include "llvm/Option/Option.h"
#include "llvm/Support/OptionStrCmp.h"

#include <algorithm>
#include <fstream>

namespace opt = llvm::opt;

namespace gputaint {
namespace {

std::string_view withoutMarks(std::string_view Name) {
  return Name.substr(0, Name.find_first_of("*?+"));
}

std::string_view longName(const NvccOption &Option) {
  return withoutMarks(split(Option.Names, ' ').front());
}

/// One way to write an option: one of its names, in one of LLVM's forms.
struct Spelling {
  bool hasMark(char Mark) const { return Marked.find(Mark) != Marked.npos; }

  const NvccOption *Option;
  std::string_view Marked;
  std::string Name;
  opt::Option::OptionClass Kind;
};

/// The rows of NvccOptions.cpp, in the arrays that LLVM's parser searches.
class Spellings {
public:
  Spellings();

  opt::OptTable &parser() { return *Parser; }
  /// Returns null for an input, or an option that the table lacks.
  const Spelling *find(const opt::Arg &Parsed) const {
    unsigned Id = Parsed.getOption().getID();
    return Id < FirstId ? nullptr : &All[Id - FirstId];
  }

private:
  struct Table : opt::GenericOptTable {
    Table(const llvm::StringTable &Strings,
          llvm::ArrayRef<llvm::StringTable::Offset> Prefixes,
          llvm::ArrayRef<Info> Infos)
        : GenericOptTable(Strings, Prefixes, Infos) {}
  };

  void addInfo(std::string_view Name, unsigned PrefixSet,
               opt::Option::OptionClass Kind);

  /// The first two stand for an input and for an unknown option.
  static constexpr unsigned FirstId = 3;
  /// Each set of prefixes is a count, and then offsets into Text. Every name
  /// takes one dash or two, but a joined value comes only after one.
  static constexpr llvm::StringTable::Offset Prefixes[] = {0, 1, 1, 2, 1, 3};
  static constexpr unsigned NoDash = 0, OneDash = 1, AnyDashes = 3;

  char Text[16384] = "\0-\0--";
  unsigned TextSize = sizeof "\0-\0--";
  llvm::StringTable Strings{Text};
  std::vector<Spelling> All;
  std::vector<opt::OptTable::Info> Infos;
  std::unique_ptr<Table> Parser;
};

Spellings::Spellings() {
  for (const NvccOption &Option : nvccOptions())
    for (std::string_view Marked : split(Option.Names, ' ')) {
      std::string Name(withoutMarks(Marked));
      if (Name.empty())
        continue;
      if (Option.Form == NvccOption::Flag) {
        All.push_back({&Option, Marked, Name, opt::Option::FlagClass});
        continue;
      }
      All.push_back({&Option, Marked, Name + "=", opt::Option::JoinedClass});
      All.push_back({&Option, Marked, Name,
                     Marked.ends_with('+') ? opt::Option::JoinedOrSeparateClass
                                           : opt::Option::SeparateClass});
    }
  std::ranges::sort(All, [](const Spelling &A, const Spelling &B) {
    return llvm::StrCmpOptionName(A.Name, B.Name) < 0;
  });
  addInfo("", NoDash, opt::Option::InputClass);
  addInfo("", NoDash, opt::Option::UnknownClass);
  for (const Spelling &Each : All)
    addInfo("-" + Each.Name,
            Each.Kind == opt::Option::JoinedOrSeparateClass && Each.Name != "x"
                ? OneDash
                : AnyDashes,
            Each.Kind);
  Parser = std::make_unique<Table>(Strings, Prefixes, Infos);
}

void Spellings::addInfo(std::string_view Name, unsigned PrefixSet,
                        opt::Option::OptionClass Kind) {
  if (TextSize + Name.size() >= sizeof Text)
    throw std::logic_error("the names of nvcc's options have outgrown Text");
  opt::OptTable::Info &Info = Infos.emplace_back();
  Info.PrefixesOffset = PrefixSet;
  Info.PrefixedNameOffset = TextSize;
  Info.ID = Infos.size();
  Info.Kind = Kind;
  Info.Visibility = opt::DefaultVis;
  TextSize += Name.copy(Text + TextSize, Name.size()) + 1;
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

/// nvcc splits a list at each comma that is neither escaped nor in quotes.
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

/// nvcc runs its tools through a shell. That removes the quotes of all but a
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
    // These change what the source means, on which both sides must agree.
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
    throw UsageError("unknown option '" + FirstUnknown +
                     "'; pass an option for host code with -Xcompiler, and see "
                     "--help for nvcc's");
}

std::string NvccLine::value(std::string_view Name) const {
  return has(Name) ? Values.at(Name).back() : "";
}

Arguments NvccLine::values(std::string_view Name) const {
  return has(Name) ? Values.at(Name) : Arguments();
}

void NvccLine::parse(const Arguments &Given, unsigned Depth) {
  static Spellings Table;
  std::vector<const char *> Pointers;
  for (const std::string &Word : Given)
    Pointers.push_back(Word.c_str());
  opt::InputArgList List(Pointers.data(), Pointers.data() + Pointers.size());

  for (unsigned Index = 0; Index < Given.size();) {
    const std::string &Word = Given[Index];
    unsigned Next = Index;
    std::unique_ptr<opt::Arg> Parsed;
    if (!Word.empty())
      Parsed = Table.parser().ParseOneArg(List, Next);
    const Spelling *Found = Parsed ? Table.find(*Parsed) : nullptr;
    Arguments Items;
    if (Found)
      Items = itemsOf(*Found->Option,
                      Parsed->getNumValues() ? Parsed->getValue() : "");
    if (Found && Found->hasMark('?') &&
        !std::ranges::all_of(Items, [&](const std::string &Item) {
          return rowFor(*Found->Option, Item);
        }))
      Found = nullptr;
    if (Found && Found->hasMark('*') && Which == Grammar::Clang)
      Found = nullptr;

    if (Found) {
      IsForNvcc |= !Found->hasMark('?');
      std::string Spelled(Parsed->getSpelling().rtrim('='));
      for (const std::string &Item : Items)
        apply(*Found->Option, Spelled, Item, Depth);
      Index = Next;
      continue;
    }
    if (Next > Given.size() && Which == Grammar::Nvcc && Word != "-Werror")
      throw UsageError("'" + Word + "' needs a value");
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
    throw UsageError(Spelling + " takes " + Choices + ", not '" + Value + "'");
  }
  if (Row->Effect == NvccOption::Refused)
    throw UsageError(concat(Spelling, Value.empty() ? "" : "=", Value,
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
      throw UsageError("cannot read the options file '" + Value + "'");
    if (Depth == MaxDepth)
      throw UsageError("the options file '" + Value + "' includes itself");
    parse(expandResponseFiles({"@" + Value}), Depth + 1);
  }
}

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
