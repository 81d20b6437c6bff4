//===- Sources.h - Named secrets, and GPUTAINT_SOURCES ----------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_SOURCES_H
#define GPUTAINT_RUNTIME_HOST_SOURCES_H

#include "runtime/host/Stacks.h"

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace gputaint {

/// A node of the graph in ReportDiagram.h; 0 is none.
using NodeId = uint64_t;

/// One entry of GPUTAINT_SOURCES.
struct SourceRule {
  enum KindTy : uint8_t { All, Index, Symbol, Site };

  /// \p Name is the variable's name in the binary.
  bool matchesSymbol(const std::string &Name) const;
  bool matchesSite(const Stack &Frames) const;

  /// The entry as written, which is also the secret's name.
  std::string Text;
  KindTy Kind = All;
  /// The symbol or file; the allocation's index or the line.
  std::string Subject;
  uint64_t Number = 0;
  uint64_t Begin = 0, End = UINT64_MAX;
  /// Whether a copy has brought a secret in through it.
  bool Used = false;
};

/// Returns what is wrong with \p Text, or nothing.
std::string parseSourceRules(std::string_view Text,
                             std::vector<SourceRule> &Rules);

} // namespace gputaint

#endif
