//===- Launches.cpp - What each launch read and wrote ---------------------===//

#include "runtime/host/Launches.h"

#include "common/Text.h"

#include <algorithm>

namespace gputaint {
namespace {

constexpr size_t MaxLaunches = 1 << 14, MaxSubmissions = 1 << 12;
/// About as many launches as a driver queues.
constexpr uint64_t MaxOvertaking = 1024;

} // namespace

void Launches::submitted(const std::string &Symbol, const void *Stub, Stream In,
                         StackDepot::Id Where) {
  History &H = Histories[Symbol];
  // Static kernels of different files can have one name.
  H.Ambiguous |= H.Stub && H.Stub != Stub;
  H.Stub = Stub;
  H.Latest.push_back({In, Where});
  if (H.Latest.size() > MaxSubmissions) {
    H.Latest.pop_front();
    ++H.Forgotten;
  }
}

/// A kernel counts its own launches, once there is a secret. That tells which
/// one this is, unless one from another place and stream may have overtaken it.
StackDepot::Id Launches::launchedAt(const std::string &Symbol,
                                    uint64_t Ordinal) const {
  auto Found = Histories.find(Symbol);
  if (!Counted || Found == Histories.end() || Found->second.Ambiguous)
    return StackDepot::None;
  const std::deque<Submission> &Latest = Found->second.Latest;
  uint64_t Index = Ordinal - Found->second.Forgotten;
  if (Index >= Latest.size())
    return StackDepot::None;
  auto Near = [&](auto Test) {
    return std::any_of(
        Latest.begin() + int64_t(Index - std::min(Index, MaxOvertaking)),
        Latest.begin() +
            int64_t(std::min(Latest.size(), Index + MaxOvertaking)),
        Test);
  };
  const Submission &Own = Latest[Index];
  return Near([&](const Submission &S) { return S.In != Own.In; }) &&
                 Near([&](const Submission &S) { return S.Where != Own.Where; })
             ? StackDepot::None
             : Own.Where;
}

const Launches::Site &Launches::site(DeviceMap &Map, uint64_t Address) {
  auto [Entry, IsNew] = Sites.try_emplace(Address);
  if (IsNew) {
    DeviceSite Read = Map.readSite(Address);
    Entry->second = {Stacks.add(std::move(Read.Frames)), std::move(Read.Note)};
  }
  return Entry->second;
}

NodeId Launches::declaredSecret(DeviceMap &Map, uint64_t Address) {
  const Site &Declared = site(Map, Address);
  return Graph.source(Declared.Note, "declared secret", Declared.Frames);
}

void Launches::readLog(DeviceMap &Map) {
  std::vector<uint32_t> Changed;
  for (const abi::Flow &F : Map.flows(Graph.Incomplete)) {
    auto [Entry, IsNew] = Recent.try_emplace(F.Launch);
    if (IsNew)
      Order.push_back(F.Launch);
    if (Changed.empty() || Changed.back() != F.Launch)
      Changed.push_back(F.Launch);
    Launch &L = Entry->second;
    if (F.Kind == abi::Flow::Start)
      L.Known = {demangled(site(Map, F.Site).Note),
                 launchedAt(site(Map, F.Site).Note, F.Subject)};
    else if (F.Kind == abi::Flow::Write)
      L.Writes.try_emplace(F.Subject, site(Map, F.Site).Frames);
    else if (F.Kind == abi::Flow::Event)
      L.Events.insert(F.Subject);
    else
      L.Reads.insert(F.Kind == abi::Flow::Read ? F.Subject
                                               : declaredSecret(Map, F.Site));
  }
  // In order, so that a buffer which got its first secret later does not count.
  for (uint32_t Each : Changed)
    addToGraph(Recent.at(Each));
  for (; Order.size() > MaxLaunches; Order.pop_front())
    Recent.erase(Order.front());
}

void Launches::addToGraph(const Launch &L) {
  std::set<NodeId> Inputs;
  std::ranges::copy_if(L.Reads, std::inserter(Inputs, Inputs.end()),
                       [&](NodeId Id) { return Graph.isReached(Id); });
  if (Inputs.empty() || (L.Writes.empty() && L.Events.empty()))
    return;
  NodeId Kernel =
      Graph.kernel(L.Known.Kernel.empty() ? "kernel" : L.Known.Kernel, Inputs);
  for (auto [Buffer, Where] : L.Writes)
    Graph.connect(Kernel, Buffer, {Flows::Edge::Stored, Where});
  for (uint64_t Key : L.Events)
    Causes[Key].insert(Kernel);
}

Launches::Description Launches::describe(uint32_t Number) const {
  auto Found = Recent.find(Number);
  return Found == Recent.end() ? Description() : Found->second.Known;
}

std::set<NodeId> Launches::takeCauses(uint64_t EventKey) {
  auto Taken = Causes.extract(EventKey);
  return Taken ? std::move(Taken.mapped()) : std::set<NodeId>();
}

void Launches::reset() {
  Sites.clear();
  Recent.clear();
  Order.clear();
  Histories.clear();
  Causes.clear();
  Counted = true;
}

} // namespace gputaint
