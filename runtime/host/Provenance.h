//===- Provenance.h - The secrets that some bytes may hold ------*- C++ -*-===//
//
// Taint says that a byte is secret. Provenance says which secrets it may hold,
// and how they got there. Only the host has it, and reports turn it into
// routes.
//
// A provenance names every secret that may be in some bytes. For the most
// recent of them it also has a trail: a linked list of hops, from the latest
// back to the secret's source.
//
//    provenance of B --> stored into B --+
//                                        +--> copied into A --> source "key"
//    provenance of C --> copied into C --+
//
// Hops and provenances never change once they are made, so they can share what
// they have in common. A provenance has few trails, and a trail few hops,
// however long the program runs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PROVENANCE_H
#define GPUTAINT_RUNTIME_HOST_PROVENANCE_H

#include "runtime/host/Allocation.h"
#include "runtime/host/KernelSummary.h"

namespace gputaint {

/// One step that a secret took: its source, a mark, a copy, or a kernel's
/// store.
struct Hop {
  /// An Omitted hop stands for the middle of a long trail.
  enum KindTy : uint8_t { Source, Marked, Copied, Stored, Omitted };

  /// Whether \p Other is the same step of the program, taken by the same
  /// secret, perhaps at another time.
  bool repeats(const Hop &Other) const;

  KindTy Kind;
  /// Where a copy or a mark was made.
  StackDepot::Id Where = StackDepot::None;
  /// The allocation that the secret entered, and the addresses on the map. Into
  /// is null for ordinary host memory, and for a store that may be anywhere.
  std::shared_ptr<Allocation> Into{};
  ByteRange Range{};
  /// For a copy of one row, what to add to an address in Range to get the
  /// address that it was copied from.
  std::optional<uint64_t> ToSource{};
  /// The launch that made a store.
  std::shared_ptr<const Footprint> Launch{};
  /// The time on ProvenanceMap's clock. Later hops have greater times.
  uint64_t Time = 0;
  /// How many hops an Omitted one stands for.
  uint64_t Count = 1;

  /// \name Set when the hop is added to a trail
  /// @{
  NodeId Secret = 0;
  std::shared_ptr<const Hop> Previous{};
  uint32_t Length = 1;
  /// @}
};

using Trail = std::shared_ptr<const Hop>;

/// Returns the node of the report's diagram that holds the secret after the hop
/// \p Last. Ordinary host memory has no node, so for it this returns the last
/// node that the secret passed through.
NodeId nodeOf(const Hop &Last);

/// Returns the hops of a trail, starting at its source. If there are many, one
/// Omitted hop stands for those in the middle.
std::vector<Hop> hopsOf(const Trail &Last);

/// A set of secrets, with trails for the most recent. It is cheap to copy, and
/// converts to false if it is empty, as it is by default.
class Provenance {
public:
  /// The most trails that one provenance keeps. A process with labels raises
  /// this, to keep a trail for each live secret.
  static inline size_t MaxTrails = 16;

  Provenance() = default;
  /// Returns the provenance of the secret \p Node at its source. \p Number is
  /// the secret's position among all secrets, counted from 0.
  static Provenance ofSource(NodeId Node, uint32_t Number, uint64_t Time);

  explicit operator bool() const { return Shared != nullptr; }
  /// Compares identity only, so provenances with equal contents may be unequal.
  bool operator==(const Provenance &) const = default;

  Provenance operator|(const Provenance &Other) const;
  Provenance &operator|=(const Provenance &Other) {
    return *this = *this | Other;
  }
  /// Returns the provenance of bytes that \p Next has made from these.
  Provenance then(const Hop &Next) const;

  /// Returns this provenance with only the secrets for which \p Keeps is true.
  /// \p Sources has the node of each secret, by number.
  Provenance only(std::span<const NodeId> Sources,
                  const std::function<bool(NodeId)> &Keeps) const;

  /// Returns the numbers of its secrets.
  std::vector<uint32_t> secrets() const;
  /// Whether every secret of \p Other is in this provenance too.
  bool hasSecretsOf(const Provenance &Other) const;
  /// Returns the trails, with the most recent first. A secret that came by
  /// several ways has several.
  std::span<const Trail> trails() const;

private:
  /// A bit for each secret, by its number.
  using SecretSet = std::vector<uint64_t>;
  struct Contents {
    std::shared_ptr<const SecretSet> Secrets;
    std::vector<Trail> Trails;
  };

  explicit Provenance(Contents New)
      : Shared(std::make_shared<const Contents>(std::move(New))) {}

  std::shared_ptr<const Contents> Shared;
};

} // namespace gputaint

#endif
