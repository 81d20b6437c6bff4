//===- NvccLine.h - A command line with nvcc's options ----------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCLINE_H
#define GPUTAINT_TOOLS_DRIVER_NVCCLINE_H

#include "tools/common/Flags.h"

namespace gputaint {

struct NvccOption;

enum class Grammar : uint8_t {
  Nvcc,
  /// Clang's, with those of nvcc's options that clang lacks.
  Clang,
};

/// The commands that a word is for. A Piece may have several.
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

/// A word for clang.
struct Piece {
  std::string Word;
  unsigned Scopes;
};

/// Parses a command line by the table in NvccOptions.cpp. Options are asked for
/// by their long names, without the dashes.
class NvccLine {
public:
  /// Throws on an option that is unknown, refused, or lacks a valid value.
  NvccLine(const Arguments &Given, Grammar Which);

  Grammar grammar() const { return Which; }
  bool has(std::string_view Name) const { return Values.contains(Name); }
  /// Returns the last value, or an empty one.
  std::string value(std::string_view Name) const;
  Arguments values(std::string_view Name) const;

  /// What the table has translated by itself, in order, with the inputs and
  /// gputaint's own options.
  const std::vector<Piece> &pieces() const { return Pieces; }

  /// Whether it has an option that shows that it was written for nvcc.
  bool isForNvcc() const { return IsForNvcc; }
  /// Whether it has an option that one run of clang cannot serve.
  bool needsSteps() const { return NeedsSteps; }

  /// Describes what becomes of each option.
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
