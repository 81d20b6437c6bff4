//===- Permissions.h - Which secrets may arrive in some bytes ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_PERMISSIONS_H
#define GPUTAINT_RUNTIME_HOST_PERMISSIONS_H

#include "runtime/host/TaintBitmap.h"

namespace gputaint {

/// A byte is open to every secret, or is reserved for some, or allows none.
struct Permissions {
  /// Allows nothing.
  Permissions(uint64_t Size, abi::Layout Map)
      : Open(Size), Reserved(Map.HasLabels ? Size : 0, Map) {}

  /// Copies \p Count bytes of \p Other, from its byte \p From to this one's
  /// \p At, which must allow nothing yet.
  void merge(uint64_t At, const Permissions &Other, uint64_t From,
             uint64_t Count);
  /// Returns the taint of those bytes in \p Taint that may not arrive here.
  TaintBitmap refuse(TaintBitmap Taint) const;

  /// Bytes that have been refused, and that all allow the same labels.
  struct Refusal {
    /// It is 0 for an ordinary leak, and otherwise this is a crossing.
    abi::LabelSet Allowed;
    uint64_t Offset;
    /// Starts at that offset.
    TaintBitmap Taint;
  };
  /// Splits a result of refuse() by what its bytes allow, and calls \p Visit
  /// with each part.
  void forEachRefusal(const TaintBitmap &Refused,
                      const std::function<void(const Refusal &)> &Visit) const;

  bool operator==(const Permissions &) const = default;

  TaintBitmap Open;
  /// The labels that each byte allows. It is empty in a process without labels.
  TaintBitmap Reserved;
};

} // namespace gputaint

#endif
