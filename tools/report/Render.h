//===- Render.h - A merged report, for people and for tools -----*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_REPORT_RENDER_H
#define GPUTAINT_TOOLS_REPORT_RENDER_H

#include "tools/report/Format.h"

#include <filesystem>
#include <map>

namespace gputaint::report {

/// The options of `gputaint report` that the renderers use.
struct Settings {
  /// How much of the source a page shows. Masked hides literals and comments.
  enum SourceKind : uint8_t { Masked, Full, None };

  /// The folder from which the report's relative paths start.
  std::filesystem::path SourceRoot;
  SourceKind Source = Masked;
  /// The width in bytes of a row in the page's picture of an allocation, by the
  /// allocation's index. The key "" is for all other allocations.
  std::map<std::string, uint64_t> RowWidths;
  /// The size in bytes of an element in those pictures, or 0 for the default.
  uint64_t ElementSize = 0;
};

/// Each of these takes a report that merge() has returned.
std::string renderText(const Json &Report);
std::string renderSarif(const Json &Report, const Settings &Options);
std::string renderHtml(const Json &Report, const Settings &Options);

/// Returns the source that a page shows. For each file that the findings name,
/// it has the lines near theirs, by number.
Json readExcerpts(const Json &Report, const Settings &Options);

} // namespace gputaint::report

#endif
