//===- Flows.cpp - Which secrets may have gone where ----------------------===//

#include "runtime/host/Flows.h"

#include "common/Text.h"

#include <deque>

namespace gputaint {
namespace {

/// These bound the graph at some tens of megabytes.
constexpr size_t MaxEdges = 1 << 18, MaxSources = 1 << 14, MaxRoutes = 16;

std::string at(const Frame &Place) {
  return Place.File.empty() ? "" : " at " + Place.location();
}

} // namespace

NodeId Flows::add(Node New) {
  Nodes.emplace(NextId, std::move(New));
  return NextId++;
}

NodeId Flows::source(const std::string &Name, const char *Verb,
                     StackDepot::Id Where) {
  std::pair Key(Name, Where);
  if (SourceIds.size() >= MaxSources && !SourceIds.contains(Key))
    Key = {"(further secrets)", StackDepot::None};
  NodeId &Id = SourceIds[Key];
  if (!Id)
    AllSources.insert(Id = add({Node::Source, Key.first, Key.second, Verb}));
  return Id;
}

NodeId Flows::kernel(const std::string &Name, const std::set<NodeId> &Inputs) {
  if (auto Known = KernelIds.find({Name, Inputs}); Known != KernelIds.end())
    return Known->second;
  Incomplete |= Edges >= MaxEdges;
  if (Incomplete)
    return 0;
  NodeId Id = KernelIds[{Name, Inputs}] = add({Node::Kernel, Name});
  for (NodeId Input : Inputs)
    connect(Input, Id, {Edge::Read});
  return Id;
}

void Flows::connect(NodeId From, NodeId To, Edge How) {
  auto Target = Nodes.find(To);
  if (From == To || !Nodes.contains(From) || Target == Nodes.end() ||
      Target->second.From.contains(From))
    return;
  Incomplete |= Edges >= MaxEdges;
  if (!Incomplete)
    Edges += Target->second.From.try_emplace(From, How).second;
}

void Flows::release(NodeId Buffer) {
  if (!isReached(Buffer))
    Nodes.erase(Buffer);
}

bool Flows::isReached(NodeId Id) const {
  auto Found = Nodes.find(Id);
  return Found != Nodes.end() &&
         (Found->second.Kind == Node::Source || !Found->second.From.empty());
}

std::map<NodeId, NodeId> Flows::search(NodeId Id) const {
  std::map<NodeId, NodeId> Next;
  if (Nodes.contains(Id))
    Next[Id] = 0;
  for (std::deque<NodeId> Work(Next.size(), Id); !Work.empty();
       Work.pop_front())
    for (const auto &[From, How] : Nodes.at(Work.front()).From)
      if (Nodes.contains(From) && Next.try_emplace(From, Work.front()).second)
        Work.push_back(From);
  return Next;
}

SourceSet Flows::sourcesOf(NodeId Id) const {
  if (Incomplete)
    return AllSources;
  SourceSet Found;
  for (auto [Each, Next] : search(Id))
    if (AllSources.contains(Each))
      Found.insert(Each);
  return Found;
}

std::set<std::string> Flows::namesOf(const SourceSet &Sources) const {
  std::set<std::string> Names;
  for (NodeId Each : Sources)
    Names.insert(Nodes.at(Each).Name);
  return Names;
}

std::string Flows::describe(NodeId Id) const {
  auto Found = Nodes.find(Id);
  if (Found == Nodes.end())
    return "memory that has since been freed";
  const Node &N = Found->second;
  Frame Place = Stacks.place(N.Where);
  if (N.Kind == Node::Source)
    return concat('"', N.Name, "\", ", N.Verb, at(Place));
  return Place.File.empty() ? N.Name : concat(N.Name, ", allocated", at(Place));
}

Route Flows::follow(NodeId From, const std::map<NodeId, NodeId> &Next) const {
  Route Result{Nodes.at(From).Name,
               {{describe(From), Stacks.place(Nodes.at(From).Where)}}};
  for (NodeId To = Next.at(From); To != 0; From = To, To = Next.at(To)) {
    const Node &Target = Nodes.at(To);
    Edge How = Target.From.at(From);
    Frame Place = Stacks.place(How.Where);
    if (Target.Kind != Node::Buffer)
      continue;
    if (How.Kind == Edge::Marked)
      Result.Steps.front().Text += " in " + describe(To);
    else if (How.Kind == Edge::Copied)
      Result.Steps.push_back(
          {concat("copied", at(Place), " into ", describe(To)), Place});
    else
      Result.Steps.push_back(
          {concat("stored by ", shortName(Nodes.at(From).Name), "()", at(Place),
                  " into ", describe(To)),
           Place});
  }
  return Result;
}

std::vector<Route> Flows::routesTo(NodeId Id) const {
  std::map<NodeId, NodeId> Next = search(Id);
  std::vector<Route> Routes;
  for (auto [Each, Following] : Next)
    if (AllSources.contains(Each) && Routes.size() < MaxRoutes)
      Routes.push_back(follow(Each, Next));
  return Routes;
}

std::map<NodeId, const Flows::Node *> Flows::reachable() const {
  std::unordered_multimap<NodeId, NodeId> Forward;
  for (const auto &[Id, N] : Nodes)
    for (const auto &[From, How] : N.From)
      Forward.emplace(From, Id);
  std::map<NodeId, const Node *> Found;
  for (std::vector<NodeId> Work(AllSources.begin(), AllSources.end());
       !Work.empty();) {
    NodeId Id = Work.back();
    Work.pop_back();
    if (Found.try_emplace(Id, &Nodes.at(Id)).second)
      for (auto [Each, End] = Forward.equal_range(Id); Each != End; ++Each)
        Work.push_back(Each->second);
  }
  return Found;
}

} // namespace gputaint
