//===- Launches.h - What each launch read and wrote -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_LAUNCHES_H
#define GPUTAINT_RUNTIME_HOST_LAUNCHES_H

#include "runtime/host/DeviceMap.h"
#include "runtime/host/Flows.h"

#include <deque>

namespace gputaint {

/// Reads the device's flow log into the graph. Its memory is bounded: it
/// forgets old launches, which have long finished.
class Launches {
public:
  struct Description {
    std::string Kernel;
    StackDepot::Id LaunchedAt = StackDepot::None;
  };

  Launches(StackDepot &Stacks, Flows &Graph) : Stacks(Stacks), Graph(Graph) {}

  /// The host has launched the kernel \p Symbol, whose stub is \p Stub.
  void submitted(const std::string &Symbol, const void *Stub, Stream In,
                 StackDepot::Id Where);
  /// Kernels may run that the host did not see launched.
  void loseCount() { Counted = false; }
  void readLog(DeviceMap &Map);
  /// Device addresses have lost their meaning, as a module has gone.
  void forgetSites() { Sites.clear(); }
  /// Kernels count their launches from zero again.
  void reset();

  Description describe(uint32_t Launch) const;
  /// Takes the kernels' nodes that have made the event since the last call.
  std::set<NodeId> takeCauses(uint64_t EventKey);
  NodeId declaredSecret(DeviceMap &Map, uint64_t Site);

private:
  struct Site {
    StackDepot::Id Frames;
    std::string Note;
  };
  struct Launch {
    Description Known;
    std::set<NodeId> Reads;
    std::map<NodeId, StackDepot::Id> Writes;
    std::set<uint64_t> Events;
  };
  struct Submission {
    Stream In;
    StackDepot::Id Where;
  };
  struct History {
    const void *Stub = nullptr;
    /// The latest submissions, and how many came before them.
    std::deque<Submission> Latest;
    uint64_t Forgotten = 0;
    bool Ambiguous = false;
  };

  const Site &site(DeviceMap &Map, uint64_t Address);
  StackDepot::Id launchedAt(const std::string &Symbol, uint64_t Ordinal) const;
  void addToGraph(const Launch &L);

  StackDepot &Stacks;
  Flows &Graph;
  std::unordered_map<uint64_t, Site> Sites;
  std::unordered_map<uint32_t, Launch> Recent;
  std::deque<uint32_t> Order;
  std::unordered_map<std::string, History> Histories;
  std::map<uint64_t, std::set<NodeId>> Causes;
  bool Counted = true;
};

} // namespace gputaint

#endif
