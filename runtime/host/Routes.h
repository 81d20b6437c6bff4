//===- Routes.h - Says how secrets came to a finding ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ROUTES_H
#define GPUTAINT_RUNTIME_HOST_ROUTES_H

#include "runtime/host/DeviceMap.h"
#include "runtime/host/Finding.h"
#include "runtime/host/ProvenanceMap.h"

namespace gputaint {

/// What one occurrence of a finding came from.
struct Cause {
  Provenance Secrets{};
  /// The bytes that held them, on the map, if the host knows.
  std::optional<ByteRange> Bytes{};
  /// The kernels that made it, as nodes of the report's diagram.
  std::set<NodeId> Kernels{};
};

/// Turns trails into words. Where a kernel has several stores that can reach
/// the same bytes, the device's origins tell which of them did.
class RouteWriter {
public:
  /// \p Map may be null.
  RouteWriter(StackDepot &Stacks, ReportDiagram &Diagram,
              const ProvenanceMap &Secrets, DeviceMap *Map)
      : Stacks(Stacks), Diagram(Diagram), Secrets(Secrets), Map(Map) {}

  /// Adds the sources and the routes of \p New that \p F does not have yet.
  void explain(Finding &F, const Cause &New);

private:
  /// Whether the origins name a hop's store, or another one, or say nothing.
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
