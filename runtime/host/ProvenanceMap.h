//===- ProvenanceMap.h - Which secrets may be in which bytes ----*- C++ -*-===//
//
// The taint map says whether a byte is secret. This map, which only the host
// has, says which secrets it may then hold, and how they came. It follows the
// program's work in the order in which that is submitted:
//
//  - A copy, a fill or an erasure replaces the provenance of its bytes.
//  - A launch adds that of all it may read to all it may write. It removes
//    none, since a store may not happen.
//
// So a clean byte may have a provenance, but a tainted byte's lacks no secret.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PROVENANCEMAP_H
#define GPUTAINT_RUNTIME_HOST_PROVENANCEMAP_H

#include "runtime/host/Labels.h"
#include "runtime/host/Parts.h"
#include "runtime/host/Provenance.h"
#include "runtime/host/RangeMap.h"
#include "runtime/host/ReportDiagram.h"

namespace gputaint {

/// Count rows of Width bytes. Addresses are those on the map, or the host's for
/// ordinary host memory.
struct Rows {
  uint64_t Address, Width, Count = 1, Pitch = 0;

  ByteRange span() const {
    return {Address, Address + ((Count - 1) * Pitch) + Width};
  }
};

/// Also adds what it follows to the report's diagram.
class ProvenanceMap {
public:
  ProvenanceMap(const AllocationsByAddress &Allocations, const Parts &OfPools,
                ReportDiagram &Diagram)
      : Allocations(Allocations), OfPools(OfPools), Diagram(Diagram) {}

  const Parts &parts() const { return OfPools; }
  /// The time of the latest hop.
  uint64_t now() const { return Clock; }

  /// \p Source is a node of the report's diagram.
  Provenance ofSource(NodeId Source);
  const Provenance &ofAllSources() const { return AllSources; }
  NodeId sourceNumbered(uint32_t Number) const { return Sources[Number]; }

  Provenance of(Rows Bytes);
  /// Of the bytes from \p Address on that have a bit in \p Chosen.
  Provenance of(uint64_t Address, const TaintBitmap &Chosen);
  /// Of all that kernels can reach.
  Provenance ofEverything();
  /// Cuts all of \p Range into parts that each have one provenance, or none.
  std::vector<std::pair<ByteRange, Provenance>> runsOf(ByteRange Range);

  Names namesOf(const Provenance &Some) const;
  /// Returns \p All without the secrets that have other names.
  Provenance narrowed(const Provenance &All, const Names &Wanted) const;
  /// The secret \p Name is known to be nowhere but in \p Left.
  void forget(const std::string &Name, const RangeSet &Left);

  void clear(Rows Bytes);
  /// The rows of both sides are alike, except for their pitch.
  void copy(Rows To, Rows From, StackDepot::Id Where);
  /// \p How is Hop::Marked or Hop::Copied.
  void add(Rows To, const Provenance &New, Hop::KindTy How,
           StackDepot::Id Where);
  /// The same bytes have got other addresses, which makes no hop.
  void move(uint64_t To, ByteRange From);
  void assign(ByteRange Range, const Provenance &New);

  /// What a launch may read, and its node in the report's diagram.
  struct Inputs {
    Provenance Secrets;
    NodeId Node = 0;
  };
  Inputs inputsOf(const Footprint &Launch);
  void store(const std::shared_ptr<const Footprint> &Launch,
             const Inputs &Read);
  /// The parts of allocations that a launch may write through its arguments and
  /// variables, each with its size.
  std::vector<std::pair<Location, uint64_t>> writtenBy(const Footprint &Launch);

  /// The buffer of the device heap, once there is one.
  NodeId HeapNode = 0;

private:
  struct Piece {
    const std::shared_ptr<Allocation> *In;
    ByteRange Range;
    /// The index of the first access that reaches it.
    uint32_t Access;
    /// The part of a pool that holds it, or else its allocation.
    std::shared_ptr<Allocation> Buffer;
  };

  const std::shared_ptr<Allocation> *allocationAt(uint64_t Address) const;
  std::shared_ptr<Allocation> bufferOf(const std::shared_ptr<Allocation> &In,
                                       ByteRange Range) const;
  std::optional<ByteRange>
  plausibleRange(const Footprint::AccessRange &R) const;
  /// Sets Pieces to the parts of allocations that \p All reach. Returns whether
  /// any of them may be anywhere.
  bool findPieces(std::span<const Footprint::AccessRange> All);

  /// Calls \p Visit(Part, Provenance) for the parts of \p Range that have one.
  template <typename Fn> void forEach(ByteRange Range, Fn Visit);
  void merge(ByteRange Range, const Provenance &New);
  Hop hopInto(ByteRange Range, Hop::KindTy How, StackDepot::Id Where);
  void addEdges(const Provenance &From, const Hop &Next);
  void limitSize();

  const AllocationsByAddress &Allocations;
  const Parts &OfPools;
  ReportDiagram &Diagram;
  uint64_t Clock = 0;
  std::vector<NodeId> Sources;
  std::map<NodeId, Provenance> OfSources;
  Provenance AllSources;

  RangeMap<Provenance> Known;
  /// What stores through pointers from memory have put anywhere. It is added to
  /// a range when that is next looked at. Settled has the ranges that have had
  /// it added, or have been replaced since.
  Provenance Scattered;
  RangeSet Settled;
  /// The result of ofEverything(), until something is removed.
  std::optional<Provenance> Everything;
  /// These are kept between launches to save allocating them.
  std::vector<Piece> Pieces;
  std::vector<NodeId> InputNodes;
};

} // namespace gputaint

#endif
