//===- Provenance.h - The secrets that some bytes may hold ------*- C++ -*-===//
//
// A provenance names every secret that may be in some bytes. For the most
// recent of them it also has a trail: the list of hops by which the secret
// came, from the last back to its source. Nothing here changes once it is made,
// so ranges and trails share what they have in common.
//
// A provenance has few trails, and a trail few hops, however long the program
// runs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_PROVENANCE_H
#define GPUTAINT_RUNTIME_HOST_PROVENANCE_H

#include "runtime/host/Allocation.h"
#include "runtime/host/KernelSummary.h"

namespace gputaint {

struct Hop {
  /// Omitted stands for the middle of a long trail.
  enum KindTy : uint8_t { Source, Marked, Copied, Stored, Omitted };

  /// Whether both are one step of the program, with one secret.
  bool repeats(const Hop &Other) const;

  KindTy Kind;
  /// Where a copy or a mark was made.
  StackDepot::Id Where = StackDepot::None;
  /// The memory that the secret entered, by its addresses on the map. Into is
  /// null for ordinary host memory, and for a store that may be anywhere.
  std::shared_ptr<Allocation> Into{};
  ByteRange Range{};
  /// For a copy of one row, what to add to an address to get its source's.
  std::optional<uint64_t> ToSource{};
  /// The launch that made a store.
  std::shared_ptr<const Footprint> Launch{};
  /// Later hops have greater times.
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

/// The node of the report's diagram that a secret is in after \p Last. For
/// memory that has none, it is the one before.
NodeId nodeOf(const Hop &Last);

/// The hops of \p Last from its source on. If there are many, an Omitted one
/// stands for those in the middle.
std::vector<Hop> hopsOf(const Trail &Last);

/// It is cheap to copy, and empty by default.
class Provenance {
public:
  /// A process with labels raises this, to keep a trail of each live secret.
  static inline size_t MaxTrails = 16;

  Provenance() = default;
  /// Of the secret \p Node alone. Secrets are numbered from 0.
  static Provenance ofSource(NodeId Node, uint32_t Number, uint64_t Time);

  explicit operator bool() const { return Shared != nullptr; }
  /// Only compares identity, so equal ones may differ.
  bool operator==(const Provenance &) const = default;

  Provenance operator|(const Provenance &Other) const;
  Provenance &operator|=(const Provenance &Other) {
    return *this = *this | Other;
  }
  /// Returns the provenance of bytes that \p Next has made from these.
  Provenance then(const Hop &Next) const;

  /// Returns it with only the secrets for which \p Keeps holds. \p Sources has
  /// their nodes by number.
  Provenance only(std::span<const NodeId> Sources,
                  const std::function<bool(NodeId)> &Keeps) const;

  /// The numbers of its secrets.
  std::vector<uint32_t> secrets() const;
  bool hasSecretsOf(const Provenance &Other) const;
  /// The most recent first. A secret that came by several ways has several.
  std::span<const Trail> trails() const;

private:
  /// It has a bit for each secret's number.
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
