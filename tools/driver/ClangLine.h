//===- ClangLine.h - What the words of a command line are -------*- C++ -*-===//
//
// Every driver ends up with command lines for clang. This tells their inputs
// from their options, which is all of clang's grammar that the drivers need.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_CLANGLINE_H
#define GPUTAINT_TOOLS_DRIVER_CLANGLINE_H

#include "tools/common/Flags.h"

#include <functional>

namespace gputaint {

enum class Role : uint8_t {
  Option,
  /// The word after an option such as `-o`.
  Value,
  DeviceSource,
  HostSource,
  /// An object, an archive or a shared library.
  Binary,
  /// A file of any other kind.
  OtherInput,
};

bool isOneOf(std::string_view Text,
             std::initializer_list<std::string_view> Choices);

inline void append(Arguments &To, const Arguments &More) {
  To.insert(To.end(), More.begin(), More.end());
}

/// Appends flags that a driver adds, of which clang may need only some.
void appendQuietly(Arguments &To, const Arguments &More);

/// Whether clang takes the word after \p Option as its value.
bool takesNextWord(std::string_view Option);

/// Returns the role of an input, by its name alone.
Role roleOfFile(const std::string &Path);

/// Returns the role of each of \p Words.
std::vector<Role> rolesOf(const Arguments &Words);

bool hasRole(const Arguments &Words, Role Wanted);
bool hasSource(const Arguments &Words);

/// Whether clang goes on to link.
bool links(const Arguments &Words);

/// Returns the language, as for `-x`, in which to compile the file at \p Path.
/// \p Named is the one that the command line has named. Empty means that the
/// file's extension decides.
using LanguageChooser = std::function<std::string(const std::string &Path,
                                                  const std::string &Named)>;

/// Inserts `-x` wherever \p Choose differs from the command line.
Arguments withLanguages(const Arguments &Words, const LanguageChooser &Choose);

/// Replaces each `@FILE` by the words in it, as gcc reads them.
Arguments expandResponseFiles(const Arguments &Words);

/// Splits \p Text at spaces and removes its quotes, as a shell would.
Arguments shellWords(std::string_view Text);

/// Returns the words of an environment variable.
Arguments wordsOfVariable(const char *Name);

/// Joins \p Words so that a shell would read them back.
std::string shellLine(const Arguments &Words);

} // namespace gputaint

#endif
