//===- Permissions.h - Which secrets may arrive in some bytes ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_PERMISSIONS_H
#define GPUTAINT_RUNTIME_HOST_PERMISSIONS_H

#include "runtime/host/TaintBitmap.h"

namespace gputaint {

/// Says, for each byte of a range, which secrets may arrive there. A byte is
/// open to every secret (gputaint_allow), is reserved for some
/// (gputaint_allow_only), or allows none.
struct Permissions {
  /// Makes permissions for \p Size bytes that allow no secret.
  Permissions(uint64_t Size, abi::Layout Map)
      : Open(Size), Reserved(Map.HasLabels ? Size : 0, Map) {}

  /// Copies the permissions of \p Count bytes of \p Other, starting at its byte
  /// \p From, to the bytes at \p At, which must allow nothing so far.
  void merge(uint64_t At, const Permissions &Other, uint64_t From,
             uint64_t Count);
  /// Returns \p Taint with only the bytes left whose secrets may not arrive
  /// here.
  TaintBitmap refuse(TaintBitmap Taint) const;

  /// Refused bytes that all allow the same labels, and so make one finding.
  struct Refusal {
    /// The labels that the bytes allow. This is 0 for an ordinary leak, and
    /// otherwise the finding is a leak-to-other.
    abi::LabelSet Allowed;
    uint64_t Offset;
    /// The taint of the refused bytes, from Offset on.
    TaintBitmap Taint;
  };
  /// Groups a result of refuse() by what its bytes allow, and calls \p Visit
  /// with each group.
  void forEachRefusal(const TaintBitmap &Refused,
                      const std::function<void(const Refusal &)> &Visit) const;

  bool operator==(const Permissions &) const = default;

  TaintBitmap Open;
  /// The labels that each byte allows. This is empty in a process without
  /// labels.
  TaintBitmap Reserved;
};

} // namespace gputaint

#endif
