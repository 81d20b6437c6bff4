//===- ReportJson.cpp - The report's stored format ------------------------===//
//
// Writes the file that the option `report` names. tools/report/Format.cpp reads
// it, and must list each field that is added here.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Report.h"

#include "runtime/host/RankLog.h"

#include <cerrno>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace gputaint {
namespace {

using Json = nlohmann::ordered_json;

/// The version of the JSON format. Within a version, fields may be added, but
/// none may be changed or removed.
constexpr int FormatVersion = 1;

Json toJson(const Frame &F) {
  return {{"function", F.Function}, {"file", F.File}, {"line", F.Line}};
}

Json toJson(const Stack &Frames) {
  Json Result = Json::array();
  for (const Frame &Each : Frames)
    Result.push_back(toJson(Each));
  return Result;
}

/// Writes the token as a string, because a JavaScript number cannot hold all
/// its 64 bits.
Json toJson(const SendId &Id) {
  Json Result = {{"token", std::to_string(Id.Token)}, {"number", Id.Number}};
  if (Id.Rank)
    Result["rank"] = *Id.Rank;
  return Result;
}

/// Adds the field "from" if the secret of \p Source came from another process.
void addSender(Json &Object, NodeId Source) {
  if (std::optional<SendId> Sender = RankLog::get().senderOf(Source))
    Object["from"] = toJson(*Sender);
}

Json toJson(const Route &R) {
  Json Steps = Json::array();
  for (const Step &Each : R.Steps)
    Steps.emplace_back(toJson(Each.Where))["text"] = Each.Text;
  Json Result = {{"source", R.Source}, {"steps", Steps}};
  if (std::optional<uint32_t> Rank = RankLog::get().rank())
    Result["rank"] = *Rank;
  addSender(Result, R.Start);
  return Result;
}

Json toJson(const Finding &F) {
  Json Result = {{"kind", nameOf(F.Kind)},
                 {"count", F.Count},
                 {"bytes", F.Bytes},
                 {"sources", F.Sources},
                 {"stack", toJson(F.Frames)},
                 {"notes", F.Notes},
                 {"message", F.message()},
                 {"withheld", F.Withheld},
                 {"node", F.Node},
                 {"routes", Json::array()},
                 {"place", toJson(ownFrame(F.Frames))}};
  for (const Route &Each : F.Routes)
    Result["routes"].push_back(toJson(Each));
  if (!F.Reason.empty())
    Result["reason"] = F.Reason;
  if (F.Kind == abi::Finding::LeakToOther)
    Result["allowed"] = F.Allowed;
  if (F.Range) {
    Result["range"] = {{"buffer", F.Range->Buffer},
                       {"begin", F.Range->Bytes.Begin},
                       {"end", F.Range->Bytes.End}};
    if (F.Range->Index)
      Result["range"]["allocation"] = *F.Range->Index;
    if (!F.Range->Part.empty())
      Result["range"]["part"] = F.Range->Part;
  }
  if (F.Thread && F.Block)
    Result["kernel"] = {{"name", F.Kernel},
                        {"block", *F.Block},
                        {"thread", *F.Thread},
                        {"launch", toJson(F.LaunchFrames)}};
  return Result;
}

Json toJson(const std::vector<ByteRange> &Ranges) {
  Json Result = Json::array();
  for (auto [Begin, End] : Ranges)
    Result.push_back({Begin, End});
  return Result;
}

Json toJson(uint64_t Index, const AllocationRecord &A, StackDepot &Stacks) {
  Json Result = {{"index", Index},
                 {"size", A.Size},
                 {"tainted", toJson(A.Tainted)},
                 {"erased", A.Erased}};
  if (A.IsApproximate)
    Result["summarised"] = true;
  for (const auto &[Name, Share] : A.Labels) {
    Json &Entry =
        Result["labels"].emplace_back(Json{{"name", Name},
                                           {"bytes", Share.Bytes},
                                           {"ranges", toJson(Share.Ranges)}});
    if (Share.IsApproximate)
      Entry["summarised"] = true;
  }
  if (!A.Tainted.empty())
    Result["allocated"] = toJson(Stacks.place(A.MadeAt));
  return Result;
}

Json toJson(const std::string &Name, const PartRecord &P) {
  Json Result = {{"name", Name},
                 {"returns", P.Returns},
                 {"bytes", P.Bytes},
                 {"erased", P.Erased}};
  for (const auto &[Secret, Share] : P.Labels) {
    Json &Entry = Result["labels"].emplace_back(
        Json{{"name", Secret}, {"bytes", Share.Bytes}});
    if (Share.IsApproximate)
      Entry["summarised"] = true;
  }
  return Result;
}

Json toJson(const ReportDiagram &Diagram, StackDepot &Stacks) {
  constexpr const char *NodeKinds[] = {"source", "buffer", "kernel", "sink",
                                       "send"},
                       *EdgeKinds[] = {"marked", "copied", "read", "stored"};
  Json Nodes = Json::array(), Edges = Json::array();
  std::map<NodeId, const ReportDiagram::Node *> Reached = Diagram.reachable();
  for (auto [Id, N] : Reached) {
    Nodes.push_back({{"id", Id},
                     {"kind", NodeKinds[N->Kind]},
                     {"name", N->Name},
                     {"place", toJson(Stacks.place(N->Where))}});
    addSender(Nodes.back(), Id);
    for (auto [From, How] : N->From)
      if (Reached.contains(From))
        Edges.push_back({{"from", From},
                         {"to", Id},
                         {"kind", EdgeKinds[How.Kind]},
                         {"place", toJson(Stacks.place(How.Where))}});
  }
  return {
      {"nodes", Nodes}, {"edges", Edges}, {"complete", !Diagram.Incomplete}};
}

} // namespace

std::string Report::json(const std::vector<SourceRule> &Rules) const {
  Json Root = {{"version", FormatVersion},
               {"launches", Launches.load()},
               {"findings", Json::array()},
               {"allocations", Json::array()},
               {"unmatched_sources", Json::array()},
               {"suppressed", Json::array()},
               {"erased", ErasedBytes},
               {"errors", Errors},
               {"omitted_allocations", OmittedAllocations},
               {"strict", Settings.Strict},
               {"process",
                {{"program", program_invocation_short_name}, {"id", getpid()}}},
               {"flows", toJson(Diagram, Stacks)}};
  const RankLog &Log = RankLog::get();
  if (Log.rank())
    Root["process"]["rank"] = *Log.rank();
  for (const RankLog::Send &Each : Log.sends())
    Root["sends"].push_back({{"id", toJson(Each.Id)},
                             {"node", Each.Node},
                             {"route", toJson(Each.Way)}});
  if (HasLabels)
    Root["labels"] = Settings.Labels;
  for (const Finding &F : Findings)
    Root[F.Suppressed ? "suppressed" : "findings"].push_back(toJson(F));
  for (const auto &[Index, A] : Allocations)
    Root["allocations"].push_back(toJson(Index, A, Stacks));
  for (const auto &[Name, P] : Parts)
    Root["parts"].push_back(toJson(Name, P));
  for (const SourceRule &Rule : Rules)
    if (!Rule.Used)
      Root["unmatched_sources"].push_back(Rule.Text);
  return Root.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace gputaint
