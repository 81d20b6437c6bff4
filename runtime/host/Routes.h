//===- Routes.h - Says how secrets came to a finding ------------*- C++ -*-===//
//
// A route is the list of steps that a report prints under a finding, from the
// mark to the leak. It is written from a trail (Provenance.h), which the host
// builds as the program submits work, and which says only what may have
// happened. The device adds evidence: for each guard block (256 bytes of
// memory), it notes which store last made bytes of the block secret. That note
// is the block's origin.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_ROUTES_H
#define GPUTAINT_RUNTIME_HOST_ROUTES_H

#include "runtime/host/DeviceMap.h"
#include "runtime/host/Finding.h"
#include "runtime/host/ProvenanceMap.h"

namespace gputaint {

/// Where the secrets in one occurrence of a finding came from.
struct Cause {
  Provenance Secrets{};
  /// The addresses on the map that held the secrets, if the host knows them.
  std::optional<ByteRange> Bytes{};
  /// The launches that made the finding, as nodes of the report's diagram.
  std::set<NodeId> Kernels{};
};

/// Turns trails into words. Where a kernel has several stores that can reach
/// the same bytes, the device's origins tell which of them did.
class RouteWriter {
public:
  /// \p Map is null if the process has no taint map, and so no origins.
  RouteWriter(StackDepot &Stacks, ReportDiagram &Diagram,
              const ProvenanceMap &Secrets, DeviceMap *Map)
      : Stacks(Stacks), Diagram(Diagram), Secrets(Secrets), Map(Map) {}

  /// Adds the sources and the routes of \p New that \p F does not have yet.
  void explain(Finding &F, const Cause &New);
  /// Returns the most recent route of \p From that the origins do not
  /// contradict, or else the most recent of all.
  Route likeliestRoute(const Cause &From);

private:
  /// Whether the origins on the map name a hop's store, name only other stores,
  /// or are missing.
  enum class Evidence : uint8_t { Confirmed, Contradicted, None };

  Evidence writeRoute(const Trail &Last, std::optional<ByteRange> Bytes,
                      Route &Out);
  std::string describeDestination(const Hop &H, std::optional<ByteRange> Bytes);
  Evidence findStore(const Hop &H, ByteRange Bytes, Frame &Place);

  StackDepot &Stacks;
  ReportDiagram &Diagram;
  const ProvenanceMap &Secrets;
  DeviceMap *Map;
};

} // namespace gputaint

#endif
