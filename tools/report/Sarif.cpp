//===- Sarif.cpp - A report as SARIF 2.1.0 --------------------------------===//
//
// SARIF is the format in which code-scanning services take the results of
// analysis tools. Each kind of finding becomes a rule, each finding a result,
// and each of its routes a code flow.
//
//===----------------------------------------------------------------------===//

#include "tools/report/Render.h"

#include "common/Text.h"
#include "tools/report/Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"

namespace gputaint::report {
namespace {

namespace fs = std::filesystem;

/// Returns \p Text as a SARIF message. It is escaped, since there braces are
/// placeholders and `[a](b)` is a link.
Json message(std::string_view Text) {
  std::string Escaped;
  for (char C : Text) {
    if (C == '(' && Escaped.ends_with(']'))
      Escaped += ' ';
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  }
  return {{"text", Escaped}};
}

std::string uriOf(const fs::path &Path) {
  std::string Result = Path.is_absolute() ? "file://" : "";
  for (char C : Path.string())
    if (llvm::isAlnum(C) || llvm::StringRef("/-._~").contains(C))
      Result += C;
    else
      Result += '%' + llvm::utohexstr(uint8_t(C), false, 2);
  return Result;
}

/// Returns SARIF's description of the findings of one \p Kind. Its level is
/// what they get unless the run was strict.
Json describeRule(const std::string &Kind) {
  const Rule *Row = findRule(Kind);
  Json Result = {{"id", Kind},
                 {"shortDescription", message(Row ? Row->Title : Kind)},
                 {"defaultConfiguration",
                  {{"level", Kind == "untracked" ? "warning" : "error"}}},
                 {"properties", {{"tags", Json::array({"security"})}}}};
  if (Row) {
    Result["fullDescription"] = message(Row->Meaning);
    Result["help"] = message(concat(Row->Meaning, ' ', Row->Advice));
    Result["properties"]["security-severity"] = Row->Severity;
  }
  return Result;
}

class Writer {
public:
  Writer(const Json &Report, const Settings &Options)
      : Report(Report), Root((Options.SourceRoot / "").lexically_normal()) {}

  Json run() {
    Json Results = Json::array();
    for (const Json &Finding : Report["findings"])
      Results.push_back(result(Finding));
    for (const Json &Finding : Report["suppressed"])
      Results.emplace_back(result(Finding))["suppressions"] =
          Json::array({{{"kind", "external"}}});
    // Many consumers judge a run by its results alone.
    for (std::string Error : Report["errors"])
      Results.push_back({{"ruleId", "run-error"},
                         {"ruleIndex", ruleIndex("run-error")},
                         {"level", "error"},
                         {"message", message(Error)}});
    Json Notes = Json::array();
    if (Report["omitted_allocations"] != 0)
      Notes.push_back(
          {{"level", "note"}, {"message", message(describeOmitted(Report))}});
    for (std::string Entry : Report["unmatched_sources"])
      Notes.push_back({{"level", "warning"},
                       {"message", message("GPUTAINT_SOURCES entry '" + Entry +
                                           "' marked nothing")}});
    return {{"tool",
             {{"driver",
               {{"name", "gputaint"},
                {"version", GPUTAINT_VERSION},
                {"rules", Rules}}}}},
            {"invocations",
             Json::array({{{"executionSuccessful", Report["errors"].empty()},
                           {"toolConfigurationNotifications", Notes}}})},
            {"originalUriBaseIds", {{"SRCROOT", {{"uri", uriOf(Root)}}}}},
            {"results", Results}};
  }

private:
  /// Returns the file of \p Frame, relative to the source root if it lies
  /// inside.
  Json artifact(const Json &Frame) const {
    fs::path Whole =
                 (Root / Frame["file"].get<std::string>()).lexically_normal(),
             Relative = Whole.lexically_relative(Root);
    if (Relative.empty() || *Relative.begin() == "..")
      return {{"uri", uriOf(Whole)}};
    return {{"uri", uriOf(Relative)}, {"uriBaseId", "SRCROOT"}};
  }

  Json location(const Json &Frame) const {
    Json Result = Json::object();
    if (Frame["line"] != 0)
      Result["physicalLocation"] = {{"artifactLocation", artifact(Frame)},
                                    {"region", {{"startLine", Frame["line"]}}}};
    if (!Frame["function"].get_ref<const std::string &>().empty())
      Result["logicalLocations"] = Json::array(
          {{{"fullyQualifiedName", Frame["function"]}, {"kind", "function"}}});
    return Result;
  }

  void addStack(Json &Result, const Json &Stack, const char *Title) const {
    Json Frames = Json::array();
    for (const Json &Frame : Stack)
      Frames.push_back({{"location", location(Frame)}});
    if (!Frames.empty())
      Result["stacks"].push_back(
          {{"message", message(Title)}, {"frames", Frames}});
  }

  void addRoute(Json &Result, const Json &Route) const {
    Json Steps = Json::array();
    for (const Json &Step : Route["steps"]) {
      Json Where = location(Step);
      Where["message"] = message(Step["text"].get<std::string>());
      Steps.push_back({{"location", Where}});
    }
    if (!Steps.empty())
      Result["codeFlows"].push_back(
          {{"threadFlows", Json::array({{{"locations", Steps}}})}});
  }

  /// Returns the position of the rule for \p Kind, which is added at its first
  /// use.
  size_t ruleIndex(const std::string &Kind) {
    auto [Entry, IsNew] = RuleIndices.try_emplace(Kind, Rules.size());
    if (IsNew)
      Rules.push_back(describeRule(Kind));
    return Entry->second;
  }

  Json result(const Json &F) {
    std::string Kind = F["kind"], Text = F["message"];
    // The message of a crossing between secrets names them itself.
    bool IsCrossing = F.contains("allowed");
    const char *Lead = "; may hold ";
    for (const Json &Name : IsCrossing ? Json::array() : F["sources"])
      Text +=
          concat(std::exchange(Lead, ", "), '"', Name.get<std::string>(), '"');
    Json Result = {
        {"ruleId", Kind},
        {"ruleIndex", ruleIndex(Kind)},
        {"level", fails(F, Report) ? "error" : "warning"},
        {"message", message(Text)},
        {"occurrenceCount", std::max(F["count"], Json(1U))},
        {"properties", {{"bytes", F["bytes"]}, {"sources", F["sources"]}}}};
    if (F.contains("range"))
      Result["properties"]["range"] = describeRange(F["range"]);
    // The fingerprint leaves out the line number, so that an edit elsewhere in
    // the file keeps the alert's identity.
    Json Identity = {Kind, F.value("reason", "")};
    if (IsCrossing) {
      Result["properties"]["allowed"] = F["allowed"];
      Identity.push_back({F["sources"], F["allowed"]});
    }
    if (const Json *Place = placeOf(F)) {
      Result["locations"].push_back(location(*Place));
      Identity.push_back({artifact(*Place), (*Place)["function"]});
    }
    Result["partialFingerprints"]["gputaintSite/v1"] =
        concat(llvm::utohexstr(llvm::MD5Hash(serialize(Identity)), true, 16),
               ':', ++IdentityCounts[Identity]);
    addStack(Result, F["stack"], "where it happened");
    if (F.contains("kernel"))
      addStack(Result, F["kernel"]["launch"], "where the kernel was launched");
    for (const Json &Route : F["routes"])
      addRoute(Result, Route);
    return Result;
  }

  const Json &Report;
  fs::path Root;
  Json Rules = Json::array();
  std::map<std::string, size_t> RuleIndices;
  std::map<Json, unsigned> IdentityCounts;
};

} // namespace

std::string renderSarif(const Json &Report, const Settings &Options) {
  return serialize(
      {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                   "errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"},
       {"runs", Json::array({Writer(Report, Options).run()})}},
      2);
}

} // namespace gputaint::report
