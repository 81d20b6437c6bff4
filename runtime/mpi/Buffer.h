//===- Buffer.h - The data and taint of a call's buffer ---------*- C++ -*-===//
//
// MPI never sees a device address. It gets a host copy of the buffer, in which
// the bytes keep their distances, so the call's counts, displacements and types
// stay valid. The library therefore works with an MPI that knows nothing of
// GPUs, and one that does has no copies of its own to make, which would look
// like leaks.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_MPI_BUFFER_H
#define GPUTAINT_RUNTIME_MPI_BUFFER_H

#include "common/abi/Staging.h"
#include "runtime/mpi/Channel.h"
#include "runtime/mpi/Layout.h"

#include <span>

namespace gputaint::mpi {

inline uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

/// The memory that MPI works on in place of one buffer of the program's.
class HostCopy {
public:
  enum class Use : uint8_t {
    /// MPI gets the call's own counts and types, from translate().
    Collective,
    /// MPI gets the count and the type that pass() chooses.
    Message,
    /// Like Message, but host memory is copied too.
    DetachedMessage
  };

  /// Makes room for the bytes \p Used if any of them is on a device. Otherwise
  /// MPI uses the program's memory, and nothing is copied.
  explicit HostCopy(Ranges Used, Use For = Use::Collective);
  HostCopy(const HostCopy &) = delete;
  HostCopy &operator=(const HostCopy &) = delete;
  /// Zeroes the copy, which may hold secrets.
  ~HostCopy();

  /// The pointer to give to MPI in place of the program's.
  void *translate(const void *Pointer) const {
    return reinterpret_cast<void *>(addressOf(Pointer) + Shift);
  }
  /// Calls \p Real with the buffer, count and type that MPI is to use.
  int pass(const void *Start, auto Count, MPI_Datatype Type,
           const auto &Real) const {
    return IsPacked ? Real(Mapping, decltype(Count)(Size), MPI_PACKED)
                    : Real(translate(Start), Count, Type);
  }
  /// Copies from the program's buffer. For a message, \p Part starts at its
  /// first byte.
  void load(const Ranges &Part) const;
  /// Copies to the program's buffer.
  void store(const Ranges &Part) const;

private:
  void copy(const Ranges &Part, abi::StagingDirection Direction) const;

  bool IsOnDevice = false;
  /// Whether the bytes follow one another, and do not keep their distances.
  bool IsPacked = false;
  void *Mapping = nullptr;
  uint64_t Size = 0, Shift = 0;
  /// The bytes that have to be zeroed at the end.
  Ranges Used;
};

/// Describes the taint of \p Part, which \p Function is about to send.
Note exportTaint(const Ranges &Part, const char *Function);
/// Gives \p Part the taint of all \p Notes together. With none, it is clean.
/// The part starts at byte \p Offset of what the notes describe.
void importTaint(const Ranges &Part, std::span<const Note> Notes,
                 const char *Function, abi::RankImportOptions Options = {},
                 uint64_t Offset = 0);

void reportUntracked(const std::string &Reason, abi::RankConcern When);
/// Reports that a message from \p Peer has come without a note that fits it.
void reportLostNote(int Peer, const char *Function);

} // namespace gputaint::mpi

#endif
