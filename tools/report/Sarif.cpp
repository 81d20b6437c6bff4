//===- Sarif.cpp - A report as SARIF 2.1.0 --------------------------------===//

#include "tools/report/Render.h"

#include "common/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"

namespace gputaint::report {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, const char *> RuleTitles = {
    {"leak-to-host", "A secret is copied to host memory"},
    {"leak-to-mapped", "A secret is stored in mapped or managed memory"},
    {"leak-to-printf", "A kernel prints a secret"},
    {"leak-to-sink", "A secret is stored in a forbidden buffer or a sink"},
    {"leak-to-unknown", "A secret is stored outside every known allocation"},
    {"leak-to-other", "A secret arrives where only other secrets are allowed"},
    {"residue", "A secret is left in memory"},
    {"erase-failed", "Secrets could not be erased"},
    {"secret-branch", "A branch depends on a secret"},
    {"secret-address", "An address depends on a secret"},
    {"secret-division", "A division or remainder depends on a secret"},
    {"run-error", "The run could not be checked"},
    {"untracked", "Taint could not be followed"},
};

/// In SARIF's plain text, braces are placeholders and `[a](b)` is a link.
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

  size_t ruleIndex(const std::string &Kind) {
    auto [Entry, IsNew] = RuleIndices.try_emplace(Kind, Rules.size());
    auto Title = RuleTitles.find(Kind);
    if (IsNew)
      Rules.push_back(
          {{"id", Kind},
           {"shortDescription",
            message(Title == RuleTitles.end() ? Kind : Title->second)},
           {"properties", {{"tags", Json::array({"security"})}}}});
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
    // With no line in it, so that an edit elsewhere keeps the alert's identity.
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
               ':', ++Alike[Identity]);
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
  std::map<Json, unsigned> Alike;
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
