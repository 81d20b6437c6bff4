//===- Format.h - Reads and merges stored reports ---------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_REPORT_FORMAT_H
#define GPUTAINT_TOOLS_REPORT_FORMAT_H

#include "llvm/Support/Error.h"

#include <nlohmann/json.hpp>

namespace gputaint::report {

using Json = nlohmann::ordered_json;

/// Parses a report, checks every field, and fills in those that an older writer
/// left out, so that later steps need no checks.
llvm::Expected<Json> parse(std::string_view Text);

/// The result is a report too. It has the `processes` of all, to which the
/// findings, allocations and parts refer by index.
Json merge(const std::vector<Json> &Reports);

std::string serialize(const Json &Value, int Indent = -1);

/// Whether the finding fails the run.
bool fails(const Json &Finding, const Json &Report);
/// For example "bytes [0, 16) of allocation 2".
std::string describeRange(const Json &Range);
/// Says how many allocations the runtime did not list.
std::string describeOmitted(const Json &Report);
/// "file:line", or the file alone if the line is unknown.
std::string locationOf(const Json &Frame);
/// The user's own frame of a finding, or null if none has a line.
const Json *placeOf(const Json &Finding);

} // namespace gputaint::report

#endif
