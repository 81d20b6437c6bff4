//===- Options.cpp - What the command line asks of the passes -------------===//
//
// The options that users give are declared in common/Options.def. This file
// registers them with LLVM, adds three that only the tools and tests give, and
// collects their values in PassOptions.
//
//===----------------------------------------------------------------------===//

#include "passes/Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The position of a value in its option's row. LLVM matches an option's value
/// against a list of names only if the option's type is an enumeration.
enum class ValueIndex : uint8_t { First };

/// Like cl::values, this gives an option its list of values, but it takes them
/// from the text of the option's row.
struct ValuesFromRow {
  template <typename OptionTy> void apply(OptionTy &Option) const {
    unsigned Index = 0;
    for (StringRef Name : split(Text, Separator))
      Option.getParser().addLiteralOption(Name, ValueIndex(Index++), "");
  }

  StringRef Text;
  char Separator;
};

#define CHOICE_OPTION(Id, Name, Values, Help)                                  \
  cl::opt<ValueIndex> Id##Option("gputaint-" Name, cl::desc(Help),             \
                                 cl::init(ValueIndex::First),                  \
                                 ValuesFromRow{Values, '|'});
#define LINK_OPTION(Id, Name, Values, Help)
#define SET_OPTION(Id, Name, Values, Help)                                     \
  cl::bits<ValueIndex> Id##Option("gputaint-" Name, cl::desc(Help),            \
                                  cl::CommaSeparated,                          \
                                  ValuesFromRow{Values, ','});
#define FILE_OPTION(Id, Name, Values, Help)                                    \
  cl::list<std::string> Id##Option("gputaint-" Name, cl::desc(Help));
#include "common/Options.def"

cl::opt<bool>
    SledsOption("gputaint-sleds", cl::Hidden,
                cl::desc("The patch step will wipe registers and stack"));
cl::opt<bool> EmulateOption("gputaint-emulate", cl::Hidden,
                            cl::desc("Emit device IR for the emulator"));
cl::opt<bool> LinkOption("gputaint-link", cl::Hidden, cl::init(true),
                         cl::desc("Link and inline the device runtime"));

/// Returns the position of \p Value in the row of \p Option. A name that the
/// row lacks is a mistake in this file, which must not pass for "not chosen".
template <typename OptionTy>
ValueIndex indexOf(OptionTy &Option, StringRef Value) {
  unsigned Index = Option.getParser().findOption(Value);
  if (Index == Option.getParser().getNumOptions())
    report_fatal_error(Option.ArgStr + " has no value " + Value);
  return ValueIndex(Index);
}

bool is(cl::opt<ValueIndex> &Option, StringRef Value) {
  return Option == indexOf(Option, Value);
}

/// Returns the one of \p Meanings that is paired with the value of \p Option.
template <typename T>
T meaningOf(cl::opt<ValueIndex> &Option,
            std::initializer_list<std::pair<StringRef, T>> Meanings) {
  for (auto [Value, Meaning] : Meanings)
    if (is(Option, Value))
      return Meaning;
  report_fatal_error("a value of " + Option.ArgStr + " has no meaning");
}

FilterOptions filterOptions() {
  auto Filters = [](StringRef Direction) {
    return is(FilterOption, Direction) || is(FilterOption, "both");
  };
  auto Checks = [](StringRef Which) {
    return CheckOption.isSet(indexOf(CheckOption, Which)) ||
           CheckOption.isSet(indexOf(CheckOption, "all"));
  };
  return {.Forward = Filters("forward"),
          .Backward = Filters("backward"),
          .LoadAddress = !is(AddressOption, "off"),
          .StoreAddress = is(AddressOption, "on"),
          .Control = is(ControlOption, "on"),
          .FiniteZeros = is(ZeroOption, "finite"),
          .ChecksBranches = Checks("branch"),
          .ChecksAddresses = Checks("address"),
          .ChecksDivisions = Checks("division")};
}

} // namespace

PassOptions PassOptions::fromCommandLine() {
  auto Mode = meaningOf<abi::Mode>(ModeOption, {{"both", abi::Mode::Both},
                                                {"track", abi::Mode::Track},
                                                {"erase", abi::Mode::Erase},
                                                {"off", abi::Mode::Off}});
  auto ColdPaths =
      meaningOf<Inlining>(InlineOption, {{"auto", Inlining::Auto},
                                         {"all", Inlining::All},
                                         {"none", Inlining::None}});
  auto Wipe = meaningOf<WipeMethod>(WipeOption, {{"auto", WipeMethod::Auto},
                                                 {"patch", WipeMethod::Patch},
                                                 {"ptx", WipeMethod::Ptx}});
  return {.Mode = Mode,
          .Tracking = {.Filtering = filterOptions(),
                       .Map = {is(LabelsOption, "on")},
                       .Pack = is(PackOption, "on"),
                       .ColdPaths = ColdPaths,
                       .Erases = abi::erases(Mode)},
          .NativePaths = is(NativeOption, "on"),
          .RejectsIncomplete = is(IncompleteOption, "reject"),
          .IsPatched = SledsOption,
          .Wipe = Wipe,
          .ForEmulator = EmulateOption,
          .Links = LinkOption,
          .IgnoreLists = IgnoreListOption};
}

} // namespace gputaint
