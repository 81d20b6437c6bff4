//===- Sources.h - Named secrets, and GPUTAINT_SOURCES ----------*- C++ -*-===//
//
// GPUTAINT_SOURCES marks secrets without a change to the program. Each of its
// entries names some allocations or variables, and whatever the host copies
// into them becomes secret.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_SOURCES_H
#define GPUTAINT_RUNTIME_HOST_SOURCES_H

#include "runtime/host/Stacks.h"

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace gputaint {

/// Identifies a node of the report's diagram (ReportDiagram.h). 0 means no
/// node.
using NodeId = uint64_t;

/// One entry of GPUTAINT_SOURCES.
struct SourceRule {
  enum KindTy : uint8_t { All, Index, Symbol, Site };

  /// Whether this is a `symbol:` entry for the variable whose symbol is
  /// \p Name.
  bool matchesSymbol(const std::string &Name) const;
  /// Whether this is a `site:` entry for a line in \p Frames.
  bool matchesSite(const Stack &Frames) const;

  /// The entry as written, which is also the secret's name.
  std::string Text;
  KindTy Kind = All;
  /// Subject is the name of a `symbol:` entry, or the file of a `site:` entry.
  /// Number is the index of an `alloc:` entry, or the line of a `site:` entry.
  std::string Subject;
  uint64_t Number = 0;
  /// The offsets in the allocation that the entry applies to.
  uint64_t Begin = 0, End = UINT64_MAX;
  /// Whether the entry has made any copy secret.
  bool Used = false;
};

/// Parses the value of GPUTAINT_SOURCES into \p Rules. Returns an error
/// message, or an empty string on success.
std::string parseSourceRules(std::string_view Text,
                             std::vector<SourceRule> &Rules);

} // namespace gputaint

#endif
