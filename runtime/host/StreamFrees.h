//===- StreamFrees.h - Frees that happen in a stream ------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_STREAMFREES_H
#define GPUTAINT_RUNTIME_HOST_STREAMFREES_H

#include "runtime/host/Driver.h"
#include "runtime/host/Provenance.h"
#include "runtime/host/Session.h"

#include <deque>

namespace gputaint {

/// `cudaFreeAsync` returns at once, while earlier work may still be writing
/// secrets into the memory. So the runtime's kernel counts and erases them, in
/// the same stream, and then signs a receipt in host memory. The allocation
/// stays on the map until the host has seen that receipt.
class StreamFrees {
public:
  /// Call this before the vendor's function. Returns false if that must not be
  /// called, because the runtime will free the memory later. It does so for
  /// memory with guards, which the next owner of its addresses must not get.
  bool free(Session &S, const void *Pointer, Stream In);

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
    bool isSigned() const;

    std::shared_ptr<Allocation> A;
    int Context;
    Slot Used;
    StackDepot::Id Where;
    Provenance Secrets;
    bool IsErasedWhole, IsDeferred;
  };

  std::optional<Slot> takeSlot(Session &S);
  void finish(Session &S, const Free &F);

  std::deque<Free> Waiting;
  std::vector<Slot> Spare;
};

} // namespace gputaint

#endif
