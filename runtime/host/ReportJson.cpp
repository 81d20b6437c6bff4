//===- ReportJson.cpp - The report's stored format ------------------------===//

#include "runtime/host/Report.h"

#include <nlohmann/json.hpp>

namespace gputaint {

namespace {

using Json = nlohmann::ordered_json;

constexpr int FormatVersion = 1;

Json toJson(const Finding &F) {
  Json Frames = Json::array();
  for (const Frame &Each : F.Frames)
    Frames.push_back({{"function", Each.Function},
                      {"file", Each.File},
                      {"line", Each.Line}});
  Json Result = {{"kind", nameOf(F.Kind)}, {"count", F.Count},
                 {"bytes", F.Bytes},       {"sources", F.Sources},
                 {"stack", Frames},        {"notes", F.Notes}};
  if (!F.Reason.empty())
    Result["reason"] = F.Reason;
  return Result;
}

Json toJson(uint64_t Index, const AllocationSummary &A) {
  Json Ranges = Json::array();
  for (auto [Begin, End] : A.Tainted)
    Ranges.push_back({Begin, End});
  return {{"index", Index},
          {"size", A.Size},
          {"tainted", Ranges},
          {"erased", A.Erased}};
}

} // namespace

std::string Report::json(const std::vector<SourceRule> &Rules) const {
  Json Root = {{"version", FormatVersion},
               {"launches", Launches},
               {"findings", Json::array()},
               {"allocations", Json::array()},
               {"unmatched_sources", Json::array()}};
  for (const Finding &F : Findings)
    Root["findings"].push_back(toJson(F));
  for (const auto &[Index, A] : Allocations)
    Root["allocations"].push_back(toJson(Index, A));
  for (const SourceRule &Rule : Rules)
    if (!Rule.Used)
      Root["unmatched_sources"].push_back(Rule.Text);
  return Root.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace gputaint
