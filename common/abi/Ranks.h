//===- Ranks.h - Taint that moves between processes -------------*- C++ -*-===//
//
// A communication library, such as the one for MPI, uses these functions of the
// runtime to send taint along with the program's data:
//
//   sender                                 receiver
//   __gputaint_rank_export(ranges)
//        '-- message, by the library's own means --.
//                                          __gputaint_rank_import(ranges)
//
// A message describes the bytes of the sender's ranges as if they had been
// packed one after another, so the receiver's ranges may have another shape. It
// holds no data of the program's. It names each secret, because a label means
// nothing outside its process, and it identifies the send, so that
// `gputaint report` can join the two halves of a route. A message of zero bytes
// says that all the data is clean.
//
// No function here waits for the program's streams. The work that writes a
// buffer must be over before the buffer is exported, as it must before MPI
// sends it. All functions are thread-safe, and return the codes of gputaint.h
// unless they say otherwise. They are null in a process without the runtime.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_RANKS_H
#define GPUTAINT_COMMON_ABI_RANKS_H

#include <stddef.h>

namespace gputaint::abi {

/// Adjacent bytes of device, managed, pinned or ordinary host memory.
struct RankRange {
  const void *Start;
  size_t Size;
};

/// The bytes that one call of the program sends or receives.
struct RankBuffer {
  /// The ranges, in the order in which their bytes travel.
  const RankRange *Ranges;
  size_t Count;
  /// The function that the program called, such as "MPI_Send", for routes.
  const char *Function;
};

/// A message that has arrived.
struct RankMessage {
  const void *Data;
  size_t Size;
  /// How many of the sender's packed bytes precede those that arrived here.
  size_t Offset = 0;
};

struct RankImportOptions {
  /// Whether the bytes keep the taint that they have, and gain the new taint.
  bool Adds = false;
  /// For a reduction, the size of an element. If any byte of an element is
  /// secret in a message, the whole element becomes secret.
  size_t ElementSize = 1;
};

/// What __gputaint_rank_import() returns for a message that is damaged, is from
/// another version of gputaint, or describes fewer bytes than have arrived.
constexpr int BadRankMessage = 100;

/// The bits of the result of __gputaint_rank_state().
enum RankState : unsigned char {
  /// The process follows taint. If it does not, an export or an import returns
  /// GPUTAINT_INACTIVE.
  RankTracks = 1,
  /// The process has had a secret. Until then every export is empty, and the
  /// import of empty messages does nothing, so a library may skip both.
  RankHasSecrets = 2
};

/// When something that a library cannot follow is worth reporting.
enum class RankConcern : unsigned char {
  /// Only this process's secrets are affected, and only those that it has now.
  IfSecretNow,
  /// It also affects the secrets that this process gets later.
  IfSecretEver,
  /// Another rank's secret may have been lost.
  Always
};

} // namespace gputaint::abi

#define GPUTAINT_ENTRY extern "C" __attribute__((weak, visibility("default")))

/// Says that this process is rank \p Rank of \p Size. Routes then name it so.
/// With several ranks, the JSON report `NAME.json` is written to
/// `NAME.rankN.json`, unless its name contains `%p`.
GPUTAINT_ENTRY int __gputaint_rank_set(int Rank, int Size);

/// Returns the bits of RankState that hold now. It takes no lock.
GPUTAINT_ENTRY unsigned __gputaint_rank_state();

/// Describes the taint of \p From in a message, which the caller must free().
/// If the bytes are clean, or on an error, \p Message is null and \p Size is 0.
/// Memory whose taint is unknown is reported as `untracked` by this function.
GPUTAINT_ENTRY int __gputaint_rank_export(const gputaint::abi::RankBuffer *From,
                                          void **Message, size_t *Size);

/// Counts the secret bytes of \p Buffer, without recording a send.
GPUTAINT_ENTRY int
__gputaint_rank_count(const gputaint::abi::RankBuffer *Buffer, size_t *Tainted);

/// Gives \p To the taint of \p Count messages together: one for a receive, one
/// from each rank for a reduction, or none to clean it. Call it once the data
/// has arrived, with just the bytes that have. \p Options may be null.
///
/// A secret that arrives where it is not allowed is a finding, as in any copy,
/// and `on_leak=block` zeroes it. On BadRankMessage no taint has changed, and
/// the error has been printed and fails the run.
GPUTAINT_ENTRY int
__gputaint_rank_import(const gputaint::abi::RankBuffer *To,
                       const gputaint::abi::RankMessage *Messages, size_t Count,
                       const gputaint::abi::RankImportOptions *Options);

/// Reports `untracked` at the program's call, with \p Reason as its text.
GPUTAINT_ENTRY int __gputaint_rank_untracked(
    const char *Reason,
    gputaint::abi::RankConcern When = gputaint::abi::RankConcern::Always);

/// Prints \p Text, once, as an error that fails the run at its end.
GPUTAINT_ENTRY int __gputaint_rank_error(const char *Text);

/// Records whether the calling thread is now running the communication
/// library's own code, and returns the previous setting for the caller to
/// restore. Such code stages the program's data in buffers of its own. Its
/// copies are never reported or withheld, and only those within device memory
/// carry taint.
GPUTAINT_ENTRY bool __gputaint_rank_in_library(bool IsInside);

#undef GPUTAINT_ENTRY

#endif
