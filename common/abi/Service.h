//===- Service.h - The host's work on the taint map -------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_SERVICE_H
#define GPUTAINT_COMMON_ABI_SERVICE_H

#include "common/abi/Events.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// The argument of the runtime's own kernel. It acts on Rows rows of Width
/// bytes, which all lie in pages that the map knows.
struct Request {
  enum OpTy : uint8_t {
    Clear,
    Set,
    Copy,
    /// Zeroes the tainted bytes, and cleans them.
    Erase,
    /// A Copy that also moves the data, with zeros for what would leak.
    Deliver,
    /// Moves only the data, with zeros for every secret.
    Redact,
    /// Taints each line of To whose line in From has any taint.
    Spread,
    /// Follows a copy into pageable memory, which is not on the map. To counts
    /// the bytes from 0. Their taint goes into the bitmap at Staged, and is a
    /// leak unless the bitmap at Staged + To.DataOffset allows it.
    Download,
    /// These three follow a free in a stream, in this order. The first counts
    /// the tainted bytes in the Event, without ringing. The second cleans them,
    /// and with Zeroes it zeroes all bytes if the first has found any. The
    /// third moves the count into the Receipt at Doorbell.
    Tally,
    Retire,
    Sign,
    /// Zeroes every block of the device heap, and needs no map. To.Address is
    /// that of the HeapPages, and Rows is their number.
    ZeroHeap
  };
  struct Side {
    /// Where the first row is on the map, and the distance to the next.
    uint64_t Address = 0, Pitch = 0;
    /// What to add to an address on the map to reach the data. It is 0 except
    /// for constant memory, which kernels may know by another address.
    uint64_t DataOffset = 0;
    /// For Spread, a line is Runs runs of Width bytes. There are Rows lines in
    /// each of Layers layers. A source with no Address is all tainted.
    uint64_t Width = 0, Runs = 0, RunPitch = 0, LayerPitch = 0;
  };

  Side To, From;
  uint64_t Width, Rows, Layers;
  /// The address of the Runtime.
  uint64_t Runtime;
  /// If not 0, a Copy takes its bits from this bitmap and not from the map.
  uint64_t Staged;
  /// If not 0, tainting a reported byte adds to this Event and rings Doorbell.
  /// So that each copy counts once, the event's Origin holds the number of the
  /// launch that has counted, until all its blocks are done.
  uint64_t Event, Doorbell;
  OpTy Op;
  /// Makes a Spread clean the lines.
  bool Cleans;
  /// Makes a request add taint and remove none.
  bool OnlyAdds;
  bool Zeroes;
};

/// Tells the host what a stream has freed. It lies in mapped host memory, so
/// that the host can look at it without a call.
struct Receipt {
  /// The number of tainted bytes, and the addresses between which they lay.
  uint64_t Bytes, Begin, End;
  /// Set last. The stream no longer uses the memory or its part of the map.
  uint64_t IsSigned;
};

/// Whether a whole block works on each line of a Spread, or one thread.
constexpr bool hasLongLines(const Request &R) {
  return (R.To.Runs * wordsFor(R.To.Width)) +
             (R.From.Runs * wordsFor(R.From.Width)) >
         64;
}

constexpr char ServiceKernelSymbol[] = "__gputaint_service";

} // namespace gputaint::abi

#endif
