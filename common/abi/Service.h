//===- Service.h - The host's work on the taint map -------------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_SERVICE_H
#define GPUTAINT_COMMON_ABI_SERVICE_H

#include "common/abi/Events.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// The argument of the runtime's own kernel. It acts on Rows rows of Width
/// bytes; bitmaps are biased as a region's is.
struct Request {
  /// Deliver is a Copy that also moves the data, with zeros for what would
  /// leak.
  /// Redact moves only the data, with zeros for every secret.
  /// Spread taints each line of To whose line in From has any taint.
  /// Inspect makes an event of the taint of To, and changes nothing.
  enum OpTy : uint8_t {
    Clear,
    Set,
    Copy,
    Erase,
    Deliver,
    Redact,
    Spread,
    Inspect
  };
  struct Side {
    uint64_t Bitmap, Address, Pitch;
    /// For Spread, a line is Runs runs of Width bytes. There are Rows lines in
    /// each of Layers layers.
    uint64_t Width = 0, Runs = 0, RunPitch = 0, LayerPitch = 0;
  };

  Side To, From;
  uint64_t Width, Rows, Layers;
  /// Unless Guard is None, tainting a guarded byte is an event.
  uint64_t Guarded, Runtime, Site;
  Finding Guard;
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
