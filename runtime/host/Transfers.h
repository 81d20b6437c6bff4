//===- Transfers.h - Taint follows copies and fills -------------*- C++ -*-===//
//
// Between allocations, the runtime's kernel copies the bits in the program's
// stream and finds leaks itself, so nothing waits. Ordinary host memory has its
// marks on the host; a copy with it may wait for its stream, as the vendor's
// may.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_TRANSFERS_H
#define GPUTAINT_RUNTIME_HOST_TRANSFERS_H

#include "runtime/host/Naming.h"
#include "runtime/host/PendingWork.h"
#include "runtime/host/Permissions.h"

namespace gputaint {

/// A copy or fill of Rows rows of Width bytes. A fill has no From.
struct Transfer {
  const void *To = nullptr, *From = nullptr;
  uint64_t Width = 0, Rows = 1, ToPitch = 0, FromPitch = 0;
  Stream In = nullptr;
  /// Whether the call is complete on return if host memory takes part.
  bool Blocking = false;

  /// The bytes from the start of the first row to the end of the last.
  uint64_t toSpan() const { return ((Rows - 1) * ToPitch) + Width; }
  uint64_t fromSpan() const { return ((Rows - 1) * FromPitch) + Width; }
  uint64_t toRow(uint64_t Row) const { return addressOf(To) + (Row * ToPitch); }
  uint64_t fromRow(uint64_t Row) const {
    return addressOf(From) + (Row * FromPitch);
  }
};

/// A request to the runtime's kernel, with what the host needs to follow it.
struct Update {
  abi::Request Work{};
  /// The secrets that the destination gets whatever is copied.
  Provenance Added{};
  StackDepot::Id Where = StackDepot::None;
};

/// The functions here that return false have met a failed device.
namespace transfers {

/// Splits a transfer where two mappings meet, so that each part lies in one
/// allocation.
std::vector<Transfer> splitAtMappings(Session &S, Transfer Whole);

/// Call this before the vendor's function. A kernel that polls in another
/// stream may read the data as soon as it arrives, so its taint goes first.
void announce(Session &S, const Transfer &T);
/// Call this after it.
void follow(Session &S, const Transfer &T);

/// \name For the other parts
/// @{
/// Does to the provenance of bytes what \p Step does to their taint. If it has
/// an event, returns the pending work, which is yet to be submitted.
std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                bool MaySkip = false);
/// Traces the request, and has the device serve it.
bool serve(Session &S, const abi::Request &Work, Stream In,
           const Provenance &Added = {});
/// Makes \p Work report the secrets that it puts where \p To allows none. If it
/// runs later, \p To may have been forbidden by then.
abi::Request guarded(Session &S, abi::Request Work, const Allocation &To,
                     bool RunsLater = false);
/// Marks a range in a stream, whatever its guards. With \p Replaces, the bytes
/// lose the secrets that they had.
bool mark(Session &S, const Location &At, uint64_t Size, const Secret &New,
          Stream In, bool Replaces = false);
/// The bytes also get the taint \p Added.
bool copyWithinMap(Session &S, const Transfer &T, const Location &To,
                   const Location &From, abi::Request::OpTy Op,
                   abi::LabelSet Added = 0);
/// Replaces the taint of a range, whose bytes must have their provenance
/// already. With \p Checks, a secret in a reported byte is a finding. A
/// variable that is declared secret stays so.
bool writeTaint(Session &S, const Location &To, const TaintBitmap &New,
                Stream In, bool Checks);
/// Likewise, outside the program's streams.
bool writeTaintNow(Session &S, const Location &To, const TaintBitmap &New);
/// Likewise, but the bytes keep the taint that they have.
bool addTaintNow(Session &S, const Location &To, const TaintBitmap &New);
/// Zeroes and cleans those of the \p Chosen bytes that have all of \p Labels.
bool eraseNow(Session &S, const Location &At, const TaintBitmap &Chosen,
              abi::LabelSet Labels);
/// Of the source's whole span. It is empty if the source is known to be clean.
std::optional<TaintBitmap> taintOfSource(Session &S, const Transfer &T,
                                         const Location &From);
/// The rows of one side of \p T, which is at \p At if it is on the map.
Rows rowsOf(const Transfer &T, const Location &At, bool IsSource);
/// Says that a source has brought a secret in, and returns that secret.
Secret useRule(Session &S, SourceRule &Rule);
/// What the destination allows, by the offsets of the source's bytes. Those
/// between its rows are open.
Permissions permissionsOf(Session &S, const Transfer &T, const Location &To);
/// Reports a copy whose bytes \p Leaked have been refused by \p Place. It is of
/// the \p Kind given where that allows nothing. Call this before the copy is
/// traced.
void reportLeak(Session &S, abi::Finding Kind, const Transfer &T,
                const Location &From, const Permissions &Place,
                const TaintBitmap &Leaked, bool Withheld);
/// @}

} // namespace transfers

} // namespace gputaint

#endif
