//===- OptionParser.cpp - Matches words with LLVM's option parser ---------===//

#include "tools/common/OptionParser.h"

#include "llvm/Option/Arg.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"
#include "llvm/Option/Option.h"
#include "llvm/Support/OptionStrCmp.h"

#include <numeric>

using namespace llvm;

namespace gputaint {

/// The arrays that LLVM's parser searches. Every name lies in Text, and the
/// other arrays refer to it by its offset.
struct OptionParser::Tables {
  /// This class exists only because its base's constructor is protected.
  struct Parser : opt::GenericOptTable {
    explicit Parser(const Tables &From)
        : GenericOptTable(From.Strings, PrefixSets, From.Infos) {}
  };

  void add(const std::string &Name, unsigned PrefixSet,
           opt::Option::OptionClass Kind) {
    if (TextSize + Name.size() >= sizeof Text)
      report_fatal_error("the names of the options have outgrown Text");
    opt::OptTable::Info &Info = Infos.emplace_back();
    Info.PrefixesOffset = PrefixSet;
    Info.PrefixedNameOffset = TextSize;
    Info.ID = Infos.size();
    Info.Kind = Kind;
    Info.Visibility = opt::DefaultVis;
    TextSize += Name.copy(Text + TextSize, Name.size()) + 1;
  }

  /// LLVM numbers options from 1, and wants the first two to stand for an input
  /// and for an unknown option.
  static constexpr unsigned FirstId = 3;
  /// Each set of prefixes is a count, and then that many offsets into Text. The
  /// sets here are {}, {"-"}, {"--"} and {"-", "--"}.
  static constexpr StringTable::Offset PrefixSets[] = {0, 1, 1, 1, 3, 2, 1, 3};
  static constexpr unsigned PrefixSetOfDashes[] = {1, 3, 5};

  /// A StringTable can only be made from an array of a fixed size.
  char Text[16384] = "\0-\0--";
  unsigned TextSize = sizeof "\0-\0--";
  StringTable Strings{Text};
  std::vector<opt::OptTable::Info> Infos;
  /// LLVM searches options in the order of their names. For each one from
  /// FirstId on, this has its position among the caller's spellings.
  std::vector<size_t> Positions;
  std::unique_ptr<Parser> Search;
};

OptionParser::OptionParser(std::span<const OptionSpelling> Spellings)
    : ForLlvm(std::make_unique<Tables>()) {
  constexpr opt::Option::OptionClass KindOfForm[] = {
      opt::Option::FlagClass, opt::Option::JoinedClass,
      opt::Option::SeparateClass, opt::Option::JoinedOrSeparateClass};
  std::vector<size_t> &Positions = ForLlvm->Positions;
  Positions.resize(Spellings.size());
  std::iota(Positions.begin(), Positions.end(), 0);
  sort(Positions, [&](size_t A, size_t B) {
    return StrCmpOptionName(Spellings[A].Name, Spellings[B].Name) < 0;
  });
  ForLlvm->add("", 0, opt::Option::InputClass);
  ForLlvm->add("", 0, opt::Option::UnknownClass);
  for (size_t Position : Positions) {
    const OptionSpelling &Each = Spellings[Position];
    ForLlvm->add((Each.Dashes == OptionSpelling::TwoDashes ? "--" : "-") +
                     Each.Name,
                 Tables::PrefixSetOfDashes[Each.Dashes], KindOfForm[Each.Form]);
  }
  ForLlvm->Search = std::make_unique<Tables::Parser>(*ForLlvm);
}

OptionParser::~OptionParser() = default;

OptionParser::Match
OptionParser::match(std::span<const std::string> Words) const {
  Match Result;
  if (Words.front().empty())
    return Result;
  // An option and its value take up two words at most.
  SmallVector<const char *, 2> Pointers{Words[0].c_str()};
  if (Words.size() > 1)
    Pointers.push_back(Words[1].c_str());
  opt::InputArgList List(Pointers.begin(), Pointers.end());
  unsigned Next = 0;
  std::unique_ptr<opt::Arg> Parsed = ForLlvm->Search->ParseOneArg(List, Next);
  Result.LacksValue = Next > Words.size();
  if (!Parsed || Parsed->getOption().getID() < Tables::FirstId)
    return Result;
  Result.Spelling =
      ForLlvm->Positions[Parsed->getOption().getID() - Tables::FirstId];
  Result.Name = Parsed->getSpelling();
  Result.Value = Parsed->getNumValues() != 0 ? Parsed->getValue() : "";
  Result.Length = Next;
  return Result;
}

std::vector<CommandArgument>
parseCommand(std::span<const CommandOption> Options, const Arguments &Words) {
  std::vector<OptionSpelling> Spellings;
  for (const CommandOption &Option : Options) {
    StringRef Usage = Option.Usage, Name = Usage.ltrim('-');
    OptionSpelling::DashesTy Dashes = Usage.starts_with("--")
                                          ? OptionSpelling::TwoDashes
                                          : OptionSpelling::OneDash;
    if (Name.contains('='))
      Spellings.push_back(
          {Name.split('=').first.str() + '=', Dashes, OptionSpelling::Joined});
    else
      Spellings.push_back({Name.split(' ').first.str(), Dashes,
                           Name.contains(' ') ? OptionSpelling::Separate
                                              : OptionSpelling::Flag});
  }
  OptionParser Parser(Spellings);
  std::vector<CommandArgument> Result;
  for (std::span Rest(Words); !Rest.empty();) {
    OptionParser::Match Found = Parser.match(Rest);
    Result.push_back({Found.Name, Found.Value, Rest.front()});
    Rest = Rest.subspan(Found.Length);
  }
  return Result;
}

std::string describeOption(const CommandOption &Option) {
  return ("  " + Twine(Option.Usage) + "\n      " + Option.Help + "\n").str();
}

std::string describeOptions(std::span<const CommandOption> Options) {
  std::string Text;
  for (const CommandOption &Option : Options)
    Text += describeOption(Option);
  return Text;
}

} // namespace gputaint
