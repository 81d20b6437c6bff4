//===- Transfers.h - Taint follows copies and fills -------------*- C++ -*-===//
//
// A transfer is a copy or a fill that the program makes through the vendor's
// API. What the runtime does depends on where its two sides are:
//
//    from        to          how the taint moves            who finds a leak
//    the map     the map     the service kernel copies it   the service kernel
//    host        the map     the service kernel sets it     the service kernel
//    the map     host        the host reads it              the host
//    host        host        the host copies its marks      the host
//
// Here "host" is ordinary host memory, whose taint is in HostMemory. Pinned and
// managed memory are on the map.
//
// The service kernel runs in the program's stream, right after the copy. The
// runtime waits for that stream only where the vendor's own call may: in a
// synchronous copy, or in one with ordinary host memory.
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
  /// Whether the program's call is a synchronous one, which has finished on
  /// return if host memory takes part.
  bool Blocking = false;

  /// The bytes from the start of the first row to the end of the last.
  uint64_t toSpan() const { return ((Rows - 1) * ToPitch) + Width; }
  uint64_t fromSpan() const { return ((Rows - 1) * FromPitch) + Width; }
  uint64_t toRow(uint64_t Row) const { return addressOf(To) + (Row * ToPitch); }
  uint64_t fromRow(uint64_t Row) const {
    return addressOf(From) + (Row * FromPitch);
  }
};

/// A request to the service kernel, with what the host needs in order to follow
/// it in the provenance map.
struct Update {
  abi::Request Work{};
  /// The secrets that the destination gets whatever is copied.
  Provenance Added{};
  StackDepot::Id Where = StackDepot::None;
};

/// A function in this namespace that returns false has met a device error.
namespace transfers {

/// Splits a transfer of one row where two mappings meet, so that each side of
/// each piece lies in one allocation.
std::vector<Transfer> splitAtMappings(Session &S, Transfer Whole);

/// Adds the taint of \p T to its destination ahead of the data, if a polling
/// kernel in another stream may read the data as soon as it arrives. Call this
/// before the vendor's function.
void addTaintEarly(Session &S, const Transfer &T);
/// Makes taint and provenance follow \p T, and reports any leak. Call this
/// after the vendor's function has succeeded.
void follow(Session &S, const Transfer &T);

/// \name For the other parts
/// @{
/// Does to the provenance of bytes what \p Step does to their taint. With
/// \p MaySkip the step may not run, so it removes nothing. If the request has
/// an event, this adds it to the pending work and returns that entry, which the
/// caller must mark as submitted.
std::shared_ptr<WorkItem> trace(Session &S, const Update &Step, Stream In,
                                bool MaySkip = false);
/// Calls trace() for a request, and queues it in the stream \p In.
bool serve(Session &S, const abi::Request &Work, Stream In,
           const Provenance &Added = {});
/// Returns \p Work with an event, so that it reports the secrets that it puts
/// into guarded bytes of \p To. An allocation without guards needs none, unless
/// the request \p RunsLater, in a graph, by when it may have some.
abi::Request guarded(Session &S, abi::Request Work, const Allocation &To,
                     bool RunsLater = false);
/// Queues a Copy or a Deliver request for a transfer whose two sides are on the
/// map. The destination also gets the taint \p Added.
bool copyWithinMap(Session &S, const Transfer &T, const Location &To,
                   const Location &From, abi::Request::OpTy Op,
                   abi::LabelSet Added = 0);
/// Replaces the taint of a range, in the stream \p In. The caller must have set
/// its provenance. A secret in a guarded byte is a finding. A
/// variable that is declared secret stays so.
bool writeTaint(Session &S, const Location &To, const TaintBitmap &New,
                Stream In);
/// Replaces the taint of a range at once, in the runtime's own stream.
bool writeTaintNow(Session &S, const Location &To, const TaintBitmap &New);
/// Adds \p New to the taint of a range at once, in the runtime's own stream.
bool addTaintNow(Session &S, const Location &To, const TaintBitmap &New);
/// Zeroes and cleans those of the \p Chosen bytes that have all of \p Labels.
bool eraseNow(Session &S, const Location &At, const TaintBitmap &Chosen,
              abi::LabelSet Labels);
/// Returns the taint of the source's whole span, and waits for the stream if
/// that needs the map. The bitmap is empty if the source is known to be clean,
/// and std::nullopt means that the device has failed.
std::optional<TaintBitmap> taintOfSource(Session &S, const Transfer &T,
                                         const Location &From);
/// Returns the rows of the source or the destination of \p T. \p At is that
/// side's position, or null for ordinary host memory.
Rows rowsOf(const Transfer &T, const Location &At, bool IsSource);
/// Records that an entry of GPUTAINT_SOURCES has matched a copy, and returns
/// its secret.
Secret useRule(Session &S, SourceRule &Rule);
/// Returns what the destination allows, laid out like the source's span so that
/// it can be compared with taintOfSource(). The gaps between rows count as
/// open.
Permissions permissionsOf(Session &S, const Transfer &T, const Location &To);
/// Reports the bytes \p Leaked of a copy, which the permissions \p Allowance
/// have refused. The finding is of \p Kind where the destination allows
/// nothing, and leak-to-other where it is reserved for other secrets. Call this
/// before the copy changes any provenance.
void reportLeak(Session &S, abi::Finding Kind, const Transfer &T,
                const Location &From, const Permissions &Allowance,
                const TaintBitmap &Leaked, bool Withheld);
/// @}

} // namespace transfers

} // namespace gputaint

#endif
