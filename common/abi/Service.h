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
    /// Makes an event of the taint of To, and changes nothing.
    Inspect,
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
  /// The event's Origin holds the number of the last launch that did, so that
  /// each copy counts once.
  uint64_t Event, Doorbell;
  OpTy Op;
  /// Makes a Spread clean the lines.
  bool Cleans;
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
