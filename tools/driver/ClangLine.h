//===- ClangLine.h - What the words of a command line are -------*- C++ -*-===//
//
// Every compiler driver ends up with command lines for clang. This file tells
// their inputs from their options, which is all of clang's grammar that the
// drivers need. Clang's own table of options would take its shared library,
// which is slow to load.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_CLANGLINE_H
#define GPUTAINT_TOOLS_DRIVER_CLANGLINE_H

#include "tools/common/Flags.h"

#include <functional>

namespace gputaint {

/// What one word of a command line is.
enum class Role : uint8_t {
  Option,
  /// The word after an option such as `-o`.
  Value,
  DeviceSource,
  HostSource,
  /// An object, an archive or a shared library.
  LinkerInput,
  /// A file of any other kind.
  OtherInput,
};

bool isOneOf(std::string_view Text,
             std::initializer_list<std::string_view> Choices);

inline void append(Arguments &To, const Arguments &More) {
  To.insert(To.end(), More.begin(), More.end());
}

/// Appends \p More between the flags that keep clang from warning of unused
/// arguments. A user should get no warning about flags that gputaint has added.
void appendQuietly(Arguments &To, const Arguments &More);

/// Whether clang takes the word after \p Option as its value.
bool takesNextWord(std::string_view Option);

/// Returns the role of an input, by its name alone.
Role roleOfFile(const std::string &Path);

/// Returns the role of each of \p Words.
std::vector<Role> rolesOf(const Arguments &Words);

/// Whether any of \p Words has the role \p Wanted.
bool hasRole(const Arguments &Words, Role Wanted);
/// Whether \p Words names a source file, for the host or for the device.
bool hasSource(const Arguments &Words);

/// Whether the command \p Words links, and does not stop at an earlier phase.
bool links(const Arguments &Words);

/// A function that returns the language, as `-x` names it, in which to compile
/// the file at \p Path. \p Named is the language that the command line has
/// given it. In both, an empty string means that the file's extension decides.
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
