//===- NvccLine.h - A command line with nvcc's options ----------*- C++ -*-===//
//
// NvccLine parses a command line by the table in NvccOptions.cpp. An option
// that has a plain equivalent becomes Pieces, which are words for clang. Every
// option is also recorded by name, for the code that handles those whose
// meaning depends on others.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCLINE_H
#define GPUTAINT_TOOLS_DRIVER_NVCCLINE_H

#include "tools/common/Flags.h"

namespace gputaint {

struct NvccOption;

/// Whose rules a command line follows.
enum class Grammar : uint8_t {
  Nvcc,
  /// Clang's, with those of nvcc's options that clang lacks.
  Clang,
};

/// Bits for the kinds of command to which a word applies: the compile of a
/// CUDA, C++ or C source, or the link.
enum Scope : uint8_t {
  ForCuda = 1,
  ForCxx = 2,
  ForC = 4,
  ForLink = 8,
  /// In a CUDA source, it is for the host code alone.
  HostOnly = 16,
  /// In nvcc's grammar, an input. In clang's, any word that is not nvcc's.
  AsGiven = 32,
  ForSources = ForCuda | ForCxx | ForC,
};

/// A word for clang, and a mask of the Scopes to which it applies.
struct Piece {
  std::string Word;
  unsigned Scopes;
};

/// A parsed command line. Options are asked for by their long names, without
/// the dashes.
class NvccLine {
public:
  /// Ends the process if an option is unknown, is refused, or lacks a valid
  /// value.
  NvccLine(const Arguments &Given, Grammar Which);

  Grammar grammar() const { return Which; }
  bool has(std::string_view Name) const { return Values.contains(Name); }
  /// Returns the last value of the option \p Name, which is empty if it was not
  /// given.
  std::string value(std::string_view Name) const;
  Arguments values(std::string_view Name) const;

  /// Returns the words that the table has translated, the inputs, and
  /// gputaint's own options, in the order of the command line.
  const std::vector<Piece> &pieces() const { return Pieces; }

  /// Whether the line has an option that only nvcc has, and so was written for
  /// it.
  bool isForNvcc() const { return IsForNvcc; }
  /// Whether the line asks for more than one run of clang can do, as `-dlink`
  /// does.
  bool needsSteps() const { return NeedsSteps; }

  /// Returns the help for nvcc's options, which says what becomes of each.
  static std::string help();

private:
  void parse(const Arguments &Given, unsigned Depth);
  void apply(const NvccOption &Option, const std::string &Spelling,
             const std::string &Value, unsigned Depth);
  void addForHost(const std::string &Word, unsigned Scopes);
  void addUnknown(const std::string &Word);

  Grammar Which;
  std::map<std::string_view, Arguments> Values;
  std::vector<Piece> Pieces;
  /// The first option that nvcc lacks.
  std::string FirstUnknown;
  bool IsForNvcc, NeedsSteps = false;
};

} // namespace gputaint

#endif
