//===- StreamFrees.h - Frees that happen in a stream ------------*- C++ -*-===//
//
// `cudaFreeAsync` returns at once, while earlier work may still be writing
// secrets into the memory. The runtime must not wait either. So it queues three
// requests for the service kernel in the same stream, before the vendor's free:
//
//    stream:  earlier work | Tally | Reclaim | Sign | the vendor's free
//                                             |
//    host:    at some later call, sees the receipt, and reports or records it
//
// Tally counts the secret bytes. Reclaim cleans them, and zeroes the memory if
// the mode erases and there were any. Sign writes the count to a receipt in
// mapped host memory. The allocation stays on the map until the host has seen
// that.
//
// A part goes back to its pool in the same way. If its stream is being
// captured, the graph signs the same receipt each time that it runs.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_STREAMFREES_H
#define GPUTAINT_RUNTIME_HOST_STREAMFREES_H

#include "runtime/host/EndingPermissions.h"

#include <deque>

namespace gputaint {

/// Follows stream-ordered frees, and the returns of parts to their pools.
class StreamFrees {
public:
  /// Queues the erasure of \p Pointer. Call this before the vendor's function,
  /// and skip that function if this returns false. The runtime then frees the
  /// memory itself, once the receipt is signed. It does so for memory with
  /// guards, which the next owner of the addresses must not inherit.
  bool free(Session &S, const void *Pointer, Stream In);
  /// Queues the requests that erase a part, or report what it holds, and that
  /// end its permissions. Returns false if the stream does not accept them.
  bool returnPart(Session &S, const std::shared_ptr<Part> &P, Stream In);
  /// Updates provenance for a captured return. Call this for each request in a
  /// graph that is being launched. Returns true if the request belongs to a
  /// return, and so needs no other tracing.
  bool replay(Session &S, const abi::Request &Work);

  /// Finishes the frees whose receipts have been signed.
  void collect(Session &S);
  /// Finishes the oldest frees, up to the first whose receipt is unsigned. This
  /// is cheap enough to do at every call.
  void collectOldest(Session &S);
  /// Finishes the frees of a context that is going away, and reports those that
  /// it will never carry out.
  void abandon(Session &S, int Context);
  /// Forgets the slots whose memory has gone with \p Context.
  void forgetSlots(int Context);
  bool isEmpty() const { return Waiting.empty(); }

private:
  /// The memory that one free uses: an abi::Event on the device in which Tally
  /// counts, and the receipt, by its device and its host address.
  struct Slot {
    int Context;
    uint64_t Counter, ReceiptOnDevice;
    abi::Receipt *Receipt;
  };
  struct Free {
    /// Whether the receipt has a signature that the host has not acted on.
    bool isSigned() const;

    /// The allocation that is being freed, or the part that is being returned.
    std::shared_ptr<Allocation> A;
    int Context;
    Slot Used;
    StackDepot::Id Where;
    bool IsErasedWhole;
    /// IsDeferred says that the runtime has yet to call the vendor's free.
    bool IsCaptured = false, IsDeferred = false, EndsPermissions = false;
    Provenance Secrets{};
    /// For a captured return, the receipt's totals when the host last looked.
    uint64_t Signatures = 0, Bytes = 0;
  };

  std::optional<Slot> takeSlot(Session &S);
  /// Queues the requests that count the secrets of \p F, and erase them.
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
