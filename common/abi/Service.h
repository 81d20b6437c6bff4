//===- Service.h - The host's work on the taint map -------------*- C++ -*-===//
//
// The taint map is in device memory, and must change in step with the program's
// copies, fills and frees, which are often asynchronous. So the host does not
// edit taint itself. It launches a kernel of its own, the service kernel, in
// the same stream as the program's operation. A Request is that kernel's only
// argument, and runtime/device/Service.cpp is its code.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_SERVICE_H
#define GPUTAINT_COMMON_ABI_SERVICE_H

#include "common/abi/Events.h"
#include "common/abi/TaintWords.h"

namespace gputaint::abi {

/// One job for the service kernel. It acts on the Rows rows of Width bytes that
/// To describes, all of which lie in pages that the map knows.
struct Request {
  enum OpTy : uint8_t {
    /// Removes the taint of the bytes.
    Clear,
    /// Gives the bytes the taint Labels.
    Set,
    /// Gives the bytes the taint of their source, joined with Labels.
    Copy,
    /// Zeroes the tainted bytes, and removes their taint. If Staged is not 0,
    /// only bytes that are also set in that bitmap are erased.
    Erase,
    /// Does a Copy and also moves the data, with zeros in place of the bytes
    /// that would leak.
    Deliver,
    /// Moves the data with zeros in place of every secret, and changes no
    /// taint.
    Redact,
    /// Gives every byte of each line of To the joined taint of the matching
    /// line of From. This is how taint passes through a product of matrices.
    Spread,
    /// Follows a copy into ordinary host memory, which is not on the map. To
    /// numbers the destination's bytes from 0. Their taint goes into the bitmap
    /// at Staged. A tainted byte is a leak unless its bit is set in a second
    /// bitmap, at Staged + To.DataOffset. With labels a third bitmap, at twice
    /// that distance, holds the labels that each byte allows.
    Download,
    /// These three follow an asynchronous free, in this order. Tally counts the
    /// tainted bytes in the Event, without ringing the doorbell. Reclaim
    /// removes their taint and, if Zeroes is set and Tally found any, zeroes
    /// the whole range. Sign moves the count into the Receipt whose address is
    /// in Doorbell.
    Tally,
    Reclaim,
    Sign,
    /// Gives the guard BlockGuard to each guard block that starts in the range.
    /// Taint is not touched.
    Reguard,
    /// Zeroes every block of the device heap, and works without a map.
    /// To.Address is the address of the HeapPages, and Rows is their number.
    ZeroHeap
  };
  /// The destination or the source of a request.
  struct Side {
    /// Where the first row is on the map, and the distance to the next.
    uint64_t Address = 0, Pitch = 0;
    /// What to add to an address on the map to reach the data. It is 0 except
    /// for constant memory, which kernels may know by another address.
    uint64_t DataOffset = 0;
    /// Only Spread uses these. A line consists of Runs runs of Width bytes,
    /// which are RunPitch apart. The request has Layers layers of Rows lines
    /// each. If the source has no Address, every line gets the taint Labels.
    uint64_t Width = 0, Runs = 0, RunPitch = 0, LayerPitch = 0;
    /// For Spread, says that Address + N * LayerPitch is not the start of layer
    /// N, but holds a pointer to it. The host cannot see those pointers, so the
    /// layers may lie in unknown memory.
    bool IsListed = false;
  };

  Side To, From;
  uint64_t Width, Rows, Layers;
  /// The address of the Runtime.
  uint64_t Runtime;
  /// If this is not 0, it is the address of a temporary bitmap from which a
  /// Copy takes the source's taint, in place of the map. Erase and Download
  /// have their own uses for it.
  uint64_t Staged;
  /// If Event is not 0, it is the address of the Event that counts the leaks of
  /// this request, and Doorbell is rung for them. A copy must count once,
  /// however many threads see it leak. So the event's Origin holds the number
  /// of the launch that has counted itself, until all its blocks are done. With
  /// labels, a second Event follows, for leaks into bytes that allow other
  /// secrets.
  uint64_t Event, Doorbell;
  OpTy Op;
  Layout Map;
  /// The taint that the request adds. For Tally and Erase it selects instead:
  /// they act only on bytes that have all of these bits. In a map without
  /// labels, all values but 0 mean the same.
  LabelSet Labels;
  /// Tally skips a byte whose labels are all among these.
  LabelSet Ignored;
  uint16_t BlockGuard;
  /// Makes a Spread remove the taint of the lines, and add none.
  bool Cleans;
  /// Makes the request keep the taint that the bytes already have.
  bool OnlyAdds;
  /// Makes Reclaim zero the range if it held a secret.
  bool Zeroes;
};

/// Tells the host the outcome of an asynchronous free. A receipt lies in mapped
/// host memory, so that the host can read it without calling the vendor's API.
struct Receipt {
  /// The number of tainted bytes that were freed, and the range that held them.
  uint64_t Bytes, Begin, End;
  /// The joined taint of those bytes.
  LabelSet Labels;
  /// How many times Sign has written the receipt. This field is written last,
  /// and once it is not 0, the stream no longer uses the memory or its part of
  /// the map. A graph signs again each time that it runs, and Bytes is then the
  /// total.
  uint64_t TimesSigned;
};

/// Returns whether the lines of a Spread are long enough for a whole block of
/// threads to work on each. Otherwise each line gets one thread.
constexpr bool hasLongLines(const Request &R) {
  return (R.To.Runs * wordsFor(R.Map, R.To.Width)) +
             (R.From.Runs * wordsFor(R.Map, R.From.Width)) >
         64;
}

constexpr char ServiceKernelSymbol[] = "__gputaint_service";

} // namespace gputaint::abi

#endif
