//===- ReportDiagram.cpp - Which secrets may have gone where --------------===//

#include "runtime/host/ReportDiagram.h"

#include "common/Text.h"

namespace gputaint {
namespace {

/// These limits keep the graph within some tens of megabytes.
constexpr size_t MaxEdges = 1 << 18, MaxSources = 1 << 14, MaxParts = 1 << 14;

} // namespace

NodeId ReportDiagram::add(Node New) {
  Nodes.emplace(NextId, std::move(New));
  return NextId++;
}

NodeId ReportDiagram::source(const std::string &Name, const char *Verb,
                             StackDepot::Id Where) {
  std::pair Key(Name, Where);
  if (SourceIds.size() >= MaxSources && !SourceIds.contains(Key))
    Key = {"(further secrets)", StackDepot::None};
  NodeId &Id = SourceIds[Key];
  if (!Id)
    Id = add({Node::Source, Key.first, Key.second, Verb});
  return Id;
}

NodeId ReportDiagram::part(const std::string &Name, StackDepot::Id Where,
                           NodeId Pool) {
  std::tuple Key(Pool, Where, Name);
  if (auto Existing = PartIds.find(Key); Existing != PartIds.end())
    return Existing->second;
  if (PartIds.size() >= MaxParts)
    return Pool;
  return PartIds[Key] = add({Node::Buffer, Name, Where});
}

NodeId ReportDiagram::kernel(const std::string &Name,
                             const std::vector<NodeId> &Inputs) {
  auto &ByInputs = KernelIds[Name];
  if (auto Existing = ByInputs.find(Inputs); Existing != ByInputs.end())
    return Existing->second;
  Incomplete |= Edges >= MaxEdges;
  if (Incomplete)
    return 0;
  NodeId Id = ByInputs[Inputs] = add({Node::Kernel, Name});
  // The node counts as an edge. Otherwise, launches whose inputs have been
  // freed would add nodes without limit.
  ++Edges;
  for (NodeId Input : Inputs)
    connect(Input, Id, {Edge::Read});
  return Id;
}

void ReportDiagram::connect(NodeId From, NodeId To, Edge How) {
  auto Target = Nodes.find(To);
  if (From == To || !Nodes.contains(From) || Target == Nodes.end() ||
      Target->second.From.contains(From))
    return;
  Incomplete |= Edges >= MaxEdges;
  if (!Incomplete)
    Edges += Target->second.From.try_emplace(From, How).second;
}

void ReportDiagram::release(NodeId Buffer) {
  if (!isReached(Buffer))
    Nodes.erase(Buffer);
}

bool ReportDiagram::isReached(NodeId Id) const {
  auto Found = Nodes.find(Id);
  return Found != Nodes.end() &&
         (Found->second.Kind == Node::Source || !Found->second.From.empty());
}

std::string ReportDiagram::describeSource(NodeId Id) const {
  const Node &N = Nodes.at(Id);
  return concat('"', N.Name, "\", ", N.Verb, at(Stacks.place(N.Where)));
}

std::map<NodeId, const ReportDiagram::Node *> ReportDiagram::reachable() const {
  std::unordered_multimap<NodeId, NodeId> Forward;
  for (const auto &[Id, N] : Nodes)
    for (const auto &[From, How] : N.From)
      Forward.emplace(From, Id);
  std::map<NodeId, const Node *> Found;
  std::vector<NodeId> Work;
  for (const auto &[Id, N] : Nodes)
    if (N.Kind == Node::Source)
      Work.push_back(Id);
  while (!Work.empty()) {
    NodeId Id = Work.back();
    Work.pop_back();
    if (Found.try_emplace(Id, &Nodes.at(Id)).second)
      for (auto [Each, End] = Forward.equal_range(Id); Each != End; ++Each)
        Work.push_back(Each->second);
  }
  return Found;
}

} // namespace gputaint
