//===- Ranks.cpp - Joins routes across the reports of ranks ---------------===//

#include "tools/report/Ranks.h"

#include "common/Text.h"

#include <map>

namespace gputaint::report {
namespace {

/// A leg is the part of a route that lies in one rank. A long route shows this
/// many legs at each end.
constexpr size_t LegsAtEachEnd = 6;
/// No run makes a route this long, but a damaged report may have a cycle.
constexpr size_t MaxLegs = 1 << 14;

/// The field "from" and a send's "id" both have a token and a number.
using SendKey = std::pair<std::string, uint64_t>;

SendKey keyOf(const Json &Id) { return {Id["token"], Id["number"]}; }

Json stepSaying(const std::string &Text) {
  return {{"function", ""}, {"file", ""}, {"line", 0U}, {"text", Text}};
}

/// Appends the steps of \p Leg, each with its rank in front.
void appendLeg(Json &Steps, const Json &Leg) {
  // Only the first step of the whole route needs to name the secret.
  std::string Name = concat('"', Leg["source"].get<std::string>(), "\", ");
  for (Json Step : Leg["steps"]) {
    if (Step.contains("missing"))
      continue;
    std::string Text = Step["text"];
    if (Leg.contains("from") && Text.starts_with(Name))
      Text.erase(0, Name.size());
    if (Leg.contains("rank") && !Step.contains("rank")) {
      Text = concat("rank ", Leg["rank"], ": ", Text);
      Step["rank"] = Leg["rank"];
    }
    Step["text"] = Text;
    Steps.push_back(std::move(Step));
  }
}

/// Returns the step that explains why a route starts with the receive \p Leg.
Json missingStep(const Json &Leg, bool IsTooLong) {
  const Json &From = Leg["from"];
  Json Step = stepSaying(concat(
      '"', Leg["source"].get<std::string>(), "\" comes from ",
      From.contains("rank") ? concat("rank ", From["rank"]) : "another process",
      IsTooLong || From["number"] == 0
          ? ", where its route is not known"
          : ", whose report is missing or is from another run"));
  Step["missing"] = true;
  return Step;
}

class Joiner {
public:
  explicit Joiner(const Json &Report) {
    if (Report.contains("sends"))
      for (const Json &Send : Report["sends"])
        Sends.try_emplace(keyOf(Send["id"]), Send);
  }

  void joinRoute(Json &Route) const {
    if (!Route.contains("from"))
      return;
    // The legs, from the finding back towards the mark.
    std::vector<const Json *> Legs{&Route};
    while (const Json *Send = senderOf(*Legs.back())) {
      if (Legs.size() == MaxLegs)
        break;
      Legs.push_back(&(*Send)["route"]);
    }

    const Json &First = *Legs.back();
    Json Joined = {{"source", Route["source"]}, {"steps", Json::array()}};
    if (First.contains("from")) {
      Joined["steps"].push_back(missingStep(First, Legs.size() == MaxLegs));
      Joined["from"] = First["from"];
    }
    for (size_t I = Legs.size(); I-- != 0;)
      if (I < LegsAtEachEnd || Legs.size() - I <= LegsAtEachEnd)
        appendLeg(Joined["steps"], *Legs[I]);
      else if (I == LegsAtEachEnd)
        Joined["steps"].push_back(stepSaying(concat(
            "... ", counted(Legs.size() - (2 * LegsAtEachEnd), "more send"),
            " ...")));
    Route = std::move(Joined);
  }

  /// A source whose secret was received stops being one once it has its edge.
  void joinFlows(Json &Flows) const {
    for (Json &Node : Flows["nodes"]) {
      const Json *Send = senderOf(Node);
      if (!Send || (*Send)["node"] == 0 || Node["kind"] != "source")
        continue;
      Node["kind"] = "receive";
      Flows["edges"].push_back({{"from", (*Send)["node"]},
                                {"to", Node["id"]},
                                {"kind", "received"},
                                {"place", Node["place"]}});
    }
  }

private:
  /// Returns the send that a route or a node continues, or null.
  const Json *senderOf(const Json &Object) const {
    auto Found = Object.contains("from") ? Sends.find(keyOf(Object["from"]))
                                         : Sends.end();
    return Found == Sends.end() ? nullptr : &Found->second;
  }

  std::map<SendKey, Json> Sends;
};

} // namespace

void joinRanks(Json &Report) {
  Joiner Sends(Report);
  for (const char *List : {"findings", "suppressed"})
    for (Json &Finding : Report[List])
      for (Json &Route : Finding["routes"])
        Sends.joinRoute(Route);
  Sends.joinFlows(Report["flows"]);
}

} // namespace gputaint::report
