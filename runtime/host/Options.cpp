//===- Options.cpp - The settings in GPUTAINT_OPTIONS ---------------------===//

#include "runtime/host/Options.h"

#include "common/Text.h"
#include "runtime/host/Labels.h"

#include <algorithm>
#include <utility>

namespace gputaint {

namespace {

template <auto Field, uint64_t Max, uint64_t Min = 0>
std::string setNumber(Options &O, std::string_view Text) {
  std::optional<uint64_t> Number = parseNumber(Text);
  if (!Number || *Number < Min || *Number > Max)
    return concat("takes a number from ", Min, " to ", Max);
  O.*Field = *Number;
  return "";
}

template <auto Field> std::string setFile(Options &O, std::string_view Text) {
  O.*Field = Text;
  return Text.empty() ? "takes a file name" : "";
}

std::string setOnLeak(Options &O, std::string_view Text) {
  constexpr std::string_view Names[] = {"report", "block", "abort"};
  const auto *Found = std::ranges::find(Names, Text);
  if (Found == std::end(Names))
    return "takes report, block or abort";
  O.OnLeak = Options::Action(Found - Names);
  return "";
}

/// One key of GPUTAINT_OPTIONS.
struct Setting {
  std::string_view Key, Default, Help;
  /// Stores a value. Returns an error message, which is empty if it is valid.
  std::string (*Set)(Options &, std::string_view);
};

constexpr Setting Settings[] = {
    {"report", "FILE", "also write the JSON report; %p is the process id",
     setFile<&Options::Report>},
    {"exitcode", "66", "replaces a zero exit status when there were findings",
     setNumber<&Options::ExitCode, 255>},
    {"on_leak", "report",
     "block delivers zeros in place of leaking bytes; abort also ends the "
     "process",
     setOnLeak},
    {"strict", "0",
     "1 makes `untracked`, and a source that marks nothing, fail the run",
     setNumber<&Options::Strict, 1>},
    {"labels", "8",
     "how many secrets a build with labels tells apart at once; at most 70",
     setNumber<&Options::Labels, LabelTable::MaxCapacity, 1>},
    {"stale", "0",
     "1 makes memory that its owner has not written the secret \"stale "
     "memory\"",
     setNumber<&Options::Stale, 1>},
    {"exit_wait", "10",
     "how many seconds the exit waits for running kernels; 0 is no limit",
     setNumber<&Options::ExitWait, 86400>},
    {"suppressions", "FILE", "findings to accept, as kind:pattern lines",
     setFile<&Options::Suppressions>},
    {"nccl", "DIR",
     "NCCL carries taint between ranks, through this folder that all share",
     setFile<&Options::NcclFolder>},
    {"nccl_wait", "60",
     "how many seconds an NCCL call waits for taint before it gives up",
     setNumber<&Options::NcclWait, 86400, 1>},
    {"verbosity", "0",
     "1 also prints a summary of a clean run; 2 each allocation",
     setNumber<&Options::Verbosity, 9>},
    {"help", "0", "1 prints this list", setNumber<&Options::Help, 1>},
};

/// Splits the text into its `key=value` pairs. A colon always separates two
/// pairs. As in the sanitizers, so do commas and white space, but only before
/// another `key=`, since a file's name may contain them.
std::vector<std::string_view> splitPairs(std::string_view Text) {
  constexpr std::string_view Separators = ", \t\r\n",
                             Letters = "abcdefghijklmnopqrstuvwxyz_";
  std::vector<std::string_view> Pairs;
  for (std::string_view Rest : split(Text, ':')) {
    for (size_t At = 0;
         (At = Rest.find_first_of(Separators, At)) != std::string_view::npos;) {
      size_t Key =
                 std::min(Rest.find_first_not_of(Separators, At), Rest.size()),
             End = Rest.find_first_not_of(Letters, Key);
      if (Key == Rest.size() || (End < Rest.size() && Rest[End] == '=')) {
        Pairs.push_back(Rest.substr(0, At));
        Rest.remove_prefix(std::exchange(Key, 0));
      }
      At = Key;
    }
    Pairs.push_back(Rest);
  }
  return Pairs;
}

} // namespace

std::string Options::parse(std::string_view Text) {
  for (std::string_view Pair : splitPairs(Text)) {
    if (Pair.empty())
      continue;
    size_t Equals = Pair.find('=');
    if (Equals == std::string_view::npos)
      return concat("expected key=value, not '", Pair, "'");
    std::string_view Key = Pair.substr(0, Equals);
    const Setting *Found = std::ranges::find(Settings, Key, &Setting::Key);
    if (Found == std::end(Settings))
      return concat("unknown option '", Key, "'; help=1 lists the options");
    if (std::string Problem = Found->Set(*this, Pair.substr(Equals + 1));
        !Problem.empty())
      return concat(Key, ' ', Problem);
  }
  return "";
}

std::vector<std::string> Options::help() {
  std::vector<std::string> Lines{
      "GPUTAINT_OPTIONS takes these, separated by colons, commas or spaces:"};
  for (const Setting &S : Settings)
    Lines.insert(Lines.end(), {concat("  ", S.Key, '=', S.Default),
                               concat("      ", S.Help)});
  return Lines;
}

} // namespace gputaint
