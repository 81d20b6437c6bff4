//===- Render.h - A merged report, for people and for tools -----*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_REPORT_RENDER_H
#define GPUTAINT_TOOLS_REPORT_RENDER_H

#include "tools/report/Format.h"

#include <filesystem>
#include <map>

namespace gputaint::report {

struct Settings {
  enum SourceKind : uint8_t { Masked, Full, None };

  /// Relative paths start here.
  std::filesystem::path SourceRoot;
  SourceKind Source = Masked;
  /// In bytes, by allocation; the key "" is for all the others.
  std::map<std::string, uint64_t> RowWidths;
  uint64_t ElementSize = 0;
};

std::string renderText(const Json &Report);
std::string renderSarif(const Json &Report, const Settings &Options);
std::string renderHtml(const Json &Report, const Settings &Options);

/// For each file that the report names, its lines near the named ones, by
/// number.
Json readExcerpts(const Json &Report, const Settings &Options);

} // namespace gputaint::report

#endif
