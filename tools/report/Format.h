//===- Format.h - Reads and merges stored reports ---------------*- C++ -*-===//
//
// A report is kept as JSON from the file to the renderers, in the format that
// runtime/host/ReportJson.cpp writes. This header has the functions that read
// and merge reports, and the helpers that several renderers share.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_REPORT_FORMAT_H
#define GPUTAINT_TOOLS_REPORT_FORMAT_H

#include "llvm/Support/Error.h"

#include <nlohmann/json.hpp>

namespace gputaint::report {

using Json = nlohmann::ordered_json;

/// Parses a report, checks every field, and fills in those that an older writer
/// left out, so that later steps need no checks.
llvm::Expected<Json> parse(std::string_view Text);

/// Merges parsed reports into one of the same format, and joins their routes
/// across ranks. The result lists all their `processes`, to which its findings,
/// allocations and parts refer by index.
Json merge(const std::vector<Json> &Reports);

/// Returns JSON text that is all ASCII, on one line unless \p Indent is given.
std::string serialize(const Json &Value, int Indent = -1);

/// Whether the finding fails the run.
bool fails(const Json &Finding, const Json &Report);
/// Describes a finding's range, for example as "bytes [0, 16) of allocation 2".
std::string describeRange(const Json &Range);
/// Says how many allocations the runtime did not list.
std::string describeOmitted(const Json &Report);
/// Returns "file:line", or the file alone if the line is unknown.
std::string locationOf(const Json &Frame);
/// Returns the frame of a finding that is in the user's own code, or null if no
/// frame has a line.
const Json *placeOf(const Json &Finding);

} // namespace gputaint::report

#endif
