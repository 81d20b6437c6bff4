//===- ProvenanceMap.h - Which secrets may be in which bytes ----*- C++ -*-===//
//
// The taint map says whether a byte is secret. This map, which only the host
// has, says which secrets the byte may then hold, and how they came. It follows
// the program's work in the order in which that is submitted:
//
//  - A copy, a fill or an erasure replaces the provenance of its bytes.
//  - A launch adds the provenance of all that it may read to all that it may
//    write. It removes none, since a store may not happen.
//
// The map therefore errs on one side only. A clean byte may have a provenance,
// but the provenance of a tainted byte includes every secret that is in it.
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

/// Maps ranges of addresses to their provenance. It also adds an edge to the
/// report's diagram for each step that it follows.
class ProvenanceMap {
public:
  ProvenanceMap(const AllocationsByAddress &Allocations, const Parts &OfPools,
                ReportDiagram &Diagram)
      : Allocations(Allocations), OfPools(OfPools), Diagram(Diagram) {}

  const Parts &parts() const { return OfPools; }
  /// The time of the latest hop.
  uint64_t now() const { return Clock; }

  /// Returns the provenance of a secret at its source, and gives the secret a
  /// number if it is new. \p Source is its node in the report's diagram.
  Provenance ofSource(NodeId Source);
  const Provenance &ofAllSources() const { return AllSources; }
  NodeId sourceNumbered(uint32_t Number) const { return Sources[Number]; }

  /// Returns the union of the provenance of \p Bytes.
  Provenance of(Rows Bytes);
  /// Returns the provenance of the bytes that are set in \p Chosen, whose first
  /// byte is at \p Address.
  Provenance of(uint64_t Address, const TaintBitmap &Chosen);
  /// Returns the provenance of all memory that kernels can reach.
  Provenance ofEverything();
  /// Cuts \p Range into consecutive runs that each have one provenance, which
  /// may be empty.
  std::vector<std::pair<ByteRange, Provenance>> runsOf(ByteRange Range);

  Names namesOf(const Provenance &Some) const;
  /// Returns \p All with only the secrets that are named in \p Wanted.
  Provenance narrowed(const Provenance &All, const Names &Wanted) const;
  /// Removes the secret \p Name from every range outside \p Left, after it has
  /// been retired.
  void forget(const std::string &Name, const RangeSet &Left);

  void clear(Rows Bytes);
  /// Follows a copy. \p To and \p From must have the same Width and Count.
  void copy(Rows To, Rows From, StackDepot::Id Where);
  /// Adds the secrets \p New to those of \p To, with one more hop. \p How is
  /// Hop::Marked or Hop::Copied.
  void add(Rows To, const Provenance &New, Hop::KindTy How,
           StackDepot::Id Where);
  /// Moves provenance to the address \p To without a hop, because the same
  /// bytes are now known by other addresses.
  void move(uint64_t To, ByteRange From);
  void assign(ByteRange Range, const Provenance &New);

  /// The secrets that a launch may read, and the launch's node in the report's
  /// diagram.
  struct Inputs {
    Provenance Secrets;
    NodeId Node = 0;
  };
  Inputs inputsOf(const Footprint &Launch);
  /// Adds the secrets that a launch may \p Read to all that it may write.
  void store(const std::shared_ptr<const Footprint> &Launch,
             const Inputs &Read);
  /// Returns the ranges of allocations that a launch may write through its
  /// arguments and variables, each as a position and a size.
  std::vector<std::pair<Location, uint64_t>> writtenBy(const Footprint &Launch);

  /// The device heap's node in the report's diagram, or 0 until the heap is
  /// used.
  NodeId HeapNode = 0;

private:
  /// A range of one allocation that a launch may touch.
  struct Piece {
    const std::shared_ptr<Allocation> *In;
    ByteRange Range;
    /// The index of the first access that reaches the range.
    uint32_t Access;
    /// The part of a pool that holds the range, or else its allocation.
    std::shared_ptr<Allocation> Buffer;
  };

  const std::shared_ptr<Allocation> *allocationAt(uint64_t Address) const;
  std::shared_ptr<Allocation> bufferOf(const std::shared_ptr<Allocation> &In,
                                       ByteRange Range) const;
  std::optional<ByteRange>
  plausibleRange(const Footprint::AccessRange &R) const;
  /// Sets Pieces to the ranges of allocations that the accesses \p All reach.
  /// Returns whether any of those accesses may be anywhere.
  bool findPieces(std::span<const Footprint::AccessRange> All);

  /// Calls \p Visit(Run, Provenance) for each run of \p Range that has one.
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

  RangeMap<Provenance> ByRange;
  /// Scattered has the secrets that kernels stored through pointers from
  /// memory, which may be anywhere. Adding them to every range at once would be
  /// slow, so a range gets them when it is next looked at. HasScattered has the
  /// ranges that have got them, or have been overwritten since.
  Provenance Scattered;
  RangeSet HasScattered;
  /// The cached result of ofEverything(). Removing any provenance resets it.
  std::optional<Provenance> Everything;
  /// Scratch lists, which are kept between launches to save allocating them.
  std::vector<Piece> Pieces;
  std::vector<NodeId> InputNodes;
};

} // namespace gputaint

#endif
