//===- Naming.h - From names to labels, and back ----------------*- C++ -*-===//
//
// The taint map and the device's events record labels and not names, and a mix
// of labels can be ambiguous. Provenance has names, but may include secrets
// that never reached the bytes. These functions combine the two, to name the
// secrets in a finding as exactly as possible.
//
// In a process without labels they cost almost nothing: each secret has the
// taint abi::EveryLabel, and no names are returned.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_NAMING_H
#define GPUTAINT_RUNTIME_HOST_NAMING_H

#include "runtime/host/Labels.h"
#include "runtime/host/Provenance.h"
#include "runtime/host/Session.h"

namespace gputaint {

struct AllocationRecord;

/// One or more secrets that the host is about to put into memory: the taint for
/// the map, and the provenance for routes. It converts to false if empty.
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

/// The names and notes of a leak-to-other finding, in which a secret has
/// arrived in memory that is reserved for others.
struct Crossing {
  /// The secrets that arrived without being allowed, and those for which the
  /// memory is reserved.
  Names Foreign, Allowed;
  std::vector<std::string> Notes;
};

namespace naming {

/// Returns the label of \p Name, and gives it a free one if it has none.
/// Returns 0 if none is free. The process must have labels.
abi::LabelSet takeLabel(Session &S, const std::string &Name);
/// Records that some bytes hold \p Name as abi::EveryLabel, and makes memory
/// that allows all eight labels refuse that taint from now on.
void addUnlabelled(Session &S, const std::string &Name, bool IsRetired);

/// Returns the secret \p Name, with a label if the process has labels. Its
/// routes start with \p Verb and \p Where, as in "marked at a.cu:3".
Secret secret(Session &S, const std::string &Name, const char *Verb,
              StackDepot::Id Where);
/// Like secret(), for a secret that device code or a setting can bring in at
/// any time. Its label is therefore never freed.
Secret lastingSecret(Session &S, const std::string &Name, const char *Verb,
                     StackDepot::Id Where);

using RunVisitor =
    std::function<void(ByteRange, abi::LabelSet, const SecretCandidates &)>;
/// Calls \p Visit for each run of bytes in \p Taint that hold the same secrets.
/// \p Address is that of the first byte, on the map or in ordinary host memory.
void forEachRun(Session &S, uint64_t Address, const TaintBitmap &Taint,
                const RunVisitor &Visit);
/// Does the same for the offsets \p Part of \p Taint, given that all those
/// bytes have the provenance \p From.
void forEachRun(Session &S, const Provenance &From, const TaintBitmap &Taint,
                ByteRange Part, const RunVisitor &Visit);

/// Returns the secrets that may be in the bytes at \p Address, which have
/// \p Taint.
Names namesIn(Session &S, uint64_t Address, const TaintBitmap &Taint);
/// Returns the secrets that \p Taint may stand for in bytes with the provenance
/// \p From.
Names namesIn(Session &S, abi::LabelSet Taint, const Provenance &From);

/// Works out which of the secrets \p Arrived are foreign, given the labels that
/// were \p Seen. \p Allowed names the secrets for which the memory is reserved.
Crossing crossingOf(Session &S, const Names &Arrived, abi::SeenLabels Seen,
                    Names Allowed);

/// Fills \p Record with the ranges of \p Taint, and with those of each secret
/// in it. The taint starts at \p Address on the map, which is \p Offset bytes
/// into its allocation.
void describe(Session &S, AllocationRecord &Record, uint64_t Address,
              const TaintBitmap &Taint, uint64_t Offset);
/// Adds the secrets to a \p Record whose ranges are set already, when all that
/// is known is the union \p Taint of the labels of \p Bytes bytes.
void describe(Session &S, AllocationRecord &Record, abi::LabelSet Taint,
              const Provenance &From, uint64_t Bytes);

} // namespace naming

} // namespace gputaint

#endif
