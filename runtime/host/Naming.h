//===- Naming.h - From names to labels, and back ----------------*- C++ -*-===//
//
// The taint map and the device's events have only labels, and the provenance of
// some bytes may have secrets that never got there. These functions put the two
// together. In a process without labels they cost next to nothing: each secret
// has abi::EveryLabel, and no names come back.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_NAMING_H
#define GPUTAINT_RUNTIME_HOST_NAMING_H

#include "runtime/host/Labels.h"
#include "runtime/host/Provenance.h"
#include "runtime/host/Session.h"

namespace gputaint {

struct AllocationRecord;

/// One secret or several, as the host puts them into memory.
struct Secret {
  explicit operator bool() const { return Label != 0; }
  Secret &operator|=(const Secret &Other) {
    Origin |= Other.Origin;
    Label |= Other.Label;
    return *this;
  }

  Provenance Origin{};
  abi::LabelSet Label = 0;
};

/// What a finding of the kind leak-to-other says.
struct Crossing {
  /// The secrets that arrived although they are not allowed, and those that
  /// are allowed.
  Names Foreign, Allowed;
  std::vector<std::string> Notes;
};

namespace naming {

/// Returns the label of \p Name, which gets one if it has none. It is 0 if none
/// is left. The process must have labels.
abi::LabelSet takeLabel(Session &S, const std::string &Name);
/// Says that some bytes have \p Name as abi::EveryLabel.
void addUnlabelled(Session &S, const std::string &Name, bool IsRetired);

/// Returns the secret \p Name. See ReportDiagram::source() for the other
/// parameters.
Secret secret(Session &S, const std::string &Name, const char *Verb,
              StackDepot::Id Where);
/// Likewise for a secret that code or a setting can bring in at any time, so
/// that its label is never free again.
Secret lastingSecret(Session &S, const std::string &Name, const char *Verb,
                     StackDepot::Id Where);

using RunVisitor =
    std::function<void(ByteRange, abi::LabelSet, const SecretCandidates &)>;
/// Calls \p Visit for each run of bytes in \p Taint that hold the same secrets.
/// The taint is that of the bytes from \p Address on, on the map or on the
/// host.
void forEachRun(Session &S, uint64_t Address, const TaintBitmap &Taint,
                const RunVisitor &Visit);
/// Likewise for the bytes \p Part, which all have the provenance \p From.
void forEachRun(Session &S, const Provenance &From, const TaintBitmap &Taint,
                ByteRange Part, const RunVisitor &Visit);

/// These return the secrets that a taint stands for.
Names namesIn(Session &S, uint64_t Address, const TaintBitmap &Taint);
Names namesIn(Session &S, abi::LabelSet Taint, const Provenance &From);

/// Tells which of the secrets that have \p Arrived are foreign. \p Allowed are
/// those that the labels in \p Seen stand for.
Crossing crossingOf(Session &S, const Names &Arrived, abi::SeenLabels Seen,
                    Names Allowed);

/// Gives \p Summary the ranges of \p Taint, and those of each secret in it. The
/// taint starts at \p Address on the map, and \p Offset bytes into its buffer.
void describe(Session &S, AllocationRecord &Record, uint64_t Address,
              const TaintBitmap &Taint, uint64_t Offset);
/// Adds the secrets to a summary whose ranges are set, if no more is known than
/// the joined taint of so many \p Bytes.
void describe(Session &S, AllocationRecord &Record, abi::LabelSet Taint,
              const Provenance &From, uint64_t Bytes);

} // namespace naming

} // namespace gputaint

#endif
