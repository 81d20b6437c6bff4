//===- RankLog.cpp - The secrets that were sent and received --------------===//

#include "runtime/host/RankLog.h"

#include "runtime/host/Runtime.h"

#include <filesystem>
#include <random>
#include <unistd.h>

namespace gputaint {
namespace {

/// Past these limits taint is still exact, but new routes are not joined.
constexpr size_t MaxSends = 1 << 14, MaxArrivals = 1 << 12;

/// When two ranks pass a secret back and forth, each send continues another one
/// and so would be new. After this many sends with the same local steps, the
/// latest of them stands for all that follow.
constexpr size_t MaxSendsWithSameSteps = 8;

} // namespace

RankLog &RankLog::get() {
  static auto *const Instance = new RankLog;
  return *Instance;
}

void RankLog::setRank(Session &S, uint32_t NewRank, uint32_t Size,
                      bool MayRepeat) {
  if (!Rank)
    GivenReport = S->Settings.Report;
  Rank = NewRank;
  std::filesystem::path Path(GivenReport);
  // A device or a pipe, such as /dev/stdout, keeps its name.
  std::error_code Ignored;
  if (Size > 1 && !Path.empty() && !is_other(Path, Ignored) &&
      GivenReport.find("%p") == std::string::npos)
    Path.replace_extension(concat("rank", NewRank, MayRepeat ? ".%p" : "",
                                  Path.extension().string()));
  S->Settings.Report = Path;
}

uint64_t RankLog::token() {
  if (int Process = getpid(); TokenOwner != Process) {
    std::random_device Random;
    Token = std::uniform_int_distribution<uint64_t>()(Random);
    TokenOwner = Process;
  }
  return Token;
}

/// Returns a text that is the same for two provenances if their routes pass the
/// same lines of this process. For a secret that was received, it has the
/// sender's process, but not which of its sends that was.
std::string RankLog::describeSteps(const Provenance &From) const {
  std::string Text;
  auto Add = [&](std::initializer_list<uint64_t> Words) {
    Text.append(reinterpret_cast<const char *>(Words.begin()),
                Words.size() * sizeof(uint64_t));
  };
  for (const Trail &Each : From.trails()) {
    if (auto Found = Arrivals.find(Each->Secret); Found != Arrivals.end())
      Add({Found->second.first.Token, Found->second.second});
    else
      Add({Each->Secret});
    for (const Hop &H : hopsOf(Each))
      Add({H.Kind, H.Where, H.Into ? H.Into->MadeAt : 0,
           H.Launch ? addressOf(&*H.Launch->Kernel) : 0});
  }
  return Text;
}

SendId RankLog::noteSend(Session &S, const char *Function,
                         const std::string &Name, const Cause &From) {
  SendId Id{token(), 0, Rank};
  std::vector<NodeId> Starts;
  for (const Trail &Each : From.Secrets.trails())
    Starts.push_back(Each->Secret);
  uint64_t Steps = portableHash(
      concat(Id.Token, ' ', S.CallStack, Function, '\0', Name, '\0') +
      describeSteps(From.Secrets));
  if (auto Alike = SendNumbers.find(Steps); Alike != SendNumbers.end()) {
    const auto &Numbers = Alike->second;
    if (auto Same = Numbers.find(Starts); Same != Numbers.end())
      return Sends[Same->second - 1].Id;
    if (Numbers.size() == MaxSendsWithSameSteps)
      return Sends[Numbers.rbegin()->second - 1].Id;
  }
  if (Starts.empty() || Sends.size() == MaxSends)
    return Id;

  Id.Number = SendNumbers[Steps][Starts] = Sends.size() + 1;
  Send &New = Sends.emplace_back(
      Send{Id, From.Secrets,
           S->Diagram.add({ReportDiagram::Node::Send, Function, S.CallStack})});
  for (const Trail &Each : From.Secrets.trails())
    S->Diagram.connect(nodeOf(*Each), New.Node, {ReportDiagram::Edge::Read});
  // The route is written as this call ends, before later kernels change the
  // origins that it is checked against.
  if (!S->Settings.Report.empty())
    S->Findings.defer([&New, From](Session &S) {
      const ReportDiagram::Node &Call = S->Diagram.node(New.Node);
      Frame Place = S->Stacks.place(Call.Where);
      New.Way = RouteWriter(S->Stacks, S->Diagram, S->Provenances, S->Map.get())
                    .likeliestRoute(From);
      New.Way.Steps.push_back(
          {concat("sent by ", Call.Name, at(Place)), Place});
    });
  return Id;
}

std::pair<Provenance, Hop::KindTy>
RankLog::noteArrival(Session &S, const char *Function,
                     const TaintMessage::NamedSecret &Arrived) {
  const auto &[Name, Sent] = Arrived;
  if (Sent.Number - 1 < Sends.size() && Sends[Sent.Number - 1].Id == Sent)
    return {Sends[Sent.Number - 1].From, Hop::Copied};

  std::tuple Key(Sent, S.CallStack, Name);
  NodeId Source = 0;
  if (auto Existing = Sources.find(Key); Existing != Sources.end()) {
    Source = Existing->second;
  } else if (Sources.size() == MaxArrivals) {
    Source = S->Diagram.source(Name, "received from another rank", S.CallStack);
  } else {
    std::string Sender =
        Sent.Rank ? concat("rank ", *Sent.Rank) : "another process";
    Source = Sources[Key] =
        S->Diagram.add({ReportDiagram::Node::Source, Name, S.CallStack,
                        concat("received from ", Sender, " by ", Function)});
    Arrivals[Source] = {Sent, S.CallStack};
  }
  return {S->Provenances.ofSource(Source), Hop::Marked};
}

std::optional<SendId> RankLog::senderOf(NodeId Source) const {
  auto Found = Arrivals.find(Source);
  return Found == Arrivals.end() ? std::nullopt
                                 : std::optional(Found->second.first);
}

} // namespace gputaint
