//===- OptionParser.h - Matches words with LLVM's option parser -*- C++ -*-===//
//
// LLVM's Option library expects arrays that TableGen has generated. The tools
// keep their options in ordinary C++ tables, so OptionParser builds those
// arrays when the tool starts. gputaint-nvcc uses it directly, and the commands
// of `gputaint` use it through parseCommand().
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_OPTIONPARSER_H
#define GPUTAINT_TOOLS_COMMON_OPTIONPARSER_H

#include "tools/common/Process.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace gputaint {

/// One way to write an option.
struct OptionSpelling {
  enum DashesTy : uint8_t { OneDash, TwoDashes, AnyDashes };
  /// Where the value is: nowhere, in the rest of the same word, in the next
  /// word, or in either.
  enum FormTy : uint8_t { Flag, Joined, Separate, JoinedOrSeparate };

  /// The name has no dashes. It includes the `=` before a joined value, if any.
  std::string Name;
  DashesTy Dashes;
  FormTy Form;
};

class OptionParser {
public:
  explicit OptionParser(std::span<const OptionSpelling> Spellings);
  ~OptionParser();

  struct Match {
    /// The position of the option among the constructor's spellings. This is
    /// std::nullopt for an input, an unknown option, or one that LacksValue.
    std::optional<size_t> Spelling;
    /// The option as it was written, without its value; and the value.
    std::string Name, Value;
    /// How many words the option and its value take up.
    unsigned Length = 1;
    /// Whether the last word is an option that needs a next word.
    bool LacksValue = false;
  };

  /// Matches the option that starts at the first of \p Words.
  Match match(std::span<const std::string> Words) const;

private:
  struct Tables;
  std::unique_ptr<Tables> ForLlvm;
};

/// An option of one of the commands of `gputaint`.
struct CommandOption {
  /// The option as the help shows it, which also gives its form: "--json",
  /// "--arch=LIST" or "-o FILE".
  std::string_view Usage;
  std::string_view Help;
};

/// One argument of a command.
struct CommandArgument {
  /// The option's name with its dashes and any `=`, as in "--arch=". It is
  /// empty for an input, and for an option that the command does not have.
  std::string Name;
  std::string Value;
  /// The word as it was given, without a value in the next word.
  std::string Word;
};

/// Splits \p Words into arguments, in their order.
std::vector<CommandArgument>
parseCommand(std::span<const CommandOption> Options, const Arguments &Words);

/// Returns the two lines of help for \p Option, or for each of \p Options.
std::string describeOption(const CommandOption &Option);
std::string describeOptions(std::span<const CommandOption> Options);

} // namespace gputaint

#endif
