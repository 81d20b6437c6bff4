//===- Service.h - The host's work on the taint map -------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_SERVICE_H
#define GPUTAINT_COMMON_ABI_SERVICE_H

#include "common/abi/Events.h"
#include "common/abi/TaintWords.h"

namespace gputaint::abi {

/// The argument of the runtime's own kernel. It acts on Rows rows of Width
/// bytes, which all lie in pages that the map knows.
struct Request {
  enum OpTy : uint8_t {
    Clear,
    /// Gives the bytes the taint Labels.
    Set,
    /// Gives the bytes the taint of their source, joined with Labels.
    Copy,
    /// Zeroes the tainted bytes, and cleans them. With Staged, it takes only
    /// those that are set in that bitmap too.
    Erase,
    /// A Copy that also moves the data, with zeros for what would leak.
    Deliver,
    /// Moves only the data, with zeros for every secret.
    Redact,
    /// Adds to each line of To all the taint of its line in From.
    Spread,
    /// Follows a copy into pageable memory, which is not on the map. To counts
    /// the bytes from 0. Their taint goes into the bitmap at Staged, and is a
    /// leak unless the bitmap at Staged + To.DataOffset allows it. With labels,
    /// a third bitmap, as far again, has the labels that each byte allows.
    Download,
    /// These three follow a free in a stream, in this order. The first counts
    /// the tainted bytes in the Event, without ringing. The second cleans them,
    /// and with Zeroes it zeroes all bytes if the first has found any. The
    /// third moves the count into the Receipt at Doorbell.
    Tally,
    Retire,
    Sign,
    /// Gives each block that starts in the range the guard BlockGuard, and
    /// touches no taint.
    Reguard,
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
    /// each of Layers layers. A source with no Address has the taint Labels.
    uint64_t Width = 0, Runs = 0, RunPitch = 0, LayerPitch = 0;
    /// For Spread: the layers of this side do not start at Address + N *
    /// LayerPitch, but at the address that is stored there. The host does not
    /// know those addresses, so they may lie in unknown memory.
    bool IsListed = false;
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
  /// With labels, the next Event counts the bytes that allow other secrets.
  uint64_t Event, Doorbell;
  OpTy Op;
  Layout Map;
  /// The taint that the request brings in. A Tally or an Erase instead takes
  /// only the bytes that have all of these bits. A map without labels makes no
  /// difference between the values that are not 0.
  LabelSet Labels;
  /// A Tally skips the bytes that have no label but these.
  LabelSet Ignored;
  uint16_t BlockGuard;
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
  /// Their joined taint.
  LabelSet Labels;
  /// Set last. The stream no longer uses the memory or its part of the map. A
  /// graph signs each time that it runs, and this and Bytes then add up.
  uint64_t TimesSigned;
};

/// Whether a whole block works on each line of a Spread, or one thread.
constexpr bool hasLongLines(const Request &R) {
  return (R.To.Runs * wordsFor(R.Map, R.To.Width)) +
             (R.From.Runs * wordsFor(R.Map, R.From.Width)) >
         64;
}

constexpr char ServiceKernelSymbol[] = "__gputaint_service";

} // namespace gputaint::abi

#endif
