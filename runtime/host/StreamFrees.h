//===- StreamFrees.h - Frees that happen in a stream ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_STREAMFREES_H
#define GPUTAINT_RUNTIME_HOST_STREAMFREES_H

#include "runtime/host/EndingPermissions.h"

#include <deque>

namespace gputaint {

/// `cudaFreeAsync` returns at once, while earlier work may still be writing
/// secrets into the memory. So the runtime's kernel counts and erases them, in
/// the same stream, and then signs a receipt in host memory. The allocation
/// stays on the map until the host has seen that receipt.
///
/// A part goes back to its pool in the same way. If its stream is being
/// captured, the graph signs the same receipt each time that it runs.
class StreamFrees {
public:
  /// Call this before the vendor's function. Returns false if that must not be
  /// called, because the runtime will free the memory later. It does so for
  /// memory with guards, which the next owner of its addresses must not get.
  bool free(Session &S, const void *Pointer, Stream In);
  /// Erases a part, or reports what it holds, and ends its permissions. Returns
  /// false if the stream does not take that work.
  bool returnPart(Session &S, const std::shared_ptr<Part> &P, Stream In);
  /// Call this for each request in a graph that is being launched. Returns
  /// whether it belongs to a return, and so needs no other tracing.
  bool replay(Session &S, const abi::Request &Work);

  /// Finishes the frees whose receipts have been signed.
  void collect(Session &S);
  /// Likewise, but stops at the first that has not been, and so is cheap.
  void collectOldest(Session &S);
  /// Reports the frees that a context will never carry out.
  void abandon(Session &S, int Context);
  /// Forgets the slots whose memory has gone with \p Context.
  void forgetSlots(int Context);
  bool isEmpty() const { return Waiting.empty(); }

private:
  /// Where the device counts the secrets of one free, and signs for it.
  struct Slot {
    int Context;
    uint64_t Counter, ReceiptOnDevice;
    abi::Receipt *Receipt;
  };
  struct Free {
    /// Whether the receipt has a signature that the host has not acted on.
    bool isSigned() const;

    /// An allocation, or a part of one.
    std::shared_ptr<Allocation> A;
    int Context;
    Slot Used;
    StackDepot::Id Where;
    bool IsErasedWhole;
    bool IsCaptured = false, IsDeferred = false, EndsPermissions = false;
    Provenance Secrets{};
    /// For a captured return, the receipt's totals when the host last looked.
    uint64_t Signatures = 0, Bytes = 0;
  };

  std::optional<Slot> takeSlot(Session &S);
  /// Submits the requests that count the secrets of \p F, and erase them.
  static bool tally(Session &S, const Free &F, const Location &At, Stream In);
  static bool sign(Session &S, const Free &F, const Location &At, Stream In);
  /// Reports and records what the receipt says.
  static void readReceipt(Session &S, Free &F);
  void finish(Session &S, Free &F);

  std::deque<Free> Waiting;
  /// The returns that graphs hold, by the addresses of their counters. The
  /// runtime does not learn when such a graph is destroyed, so they stay.
  std::map<uint64_t, Free> Captured;
  std::vector<Slot> Spare;
  EndingPermissions Ending;
};

} // namespace gputaint

#endif
