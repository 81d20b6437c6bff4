//===- RankMessage.h - Taint in a form that can be sent ---------*- C++ -*-===//
//
// A message lists the secrets in some packed bytes, the distinct mixes of those
// secrets, and the runs of bytes that hold each mix. It is stored as a series
// of LEB128 numbers and names, between a version and a checksum, so that its
// size depends on the number of runs and not on the amount of data.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RANKMESSAGE_H
#define GPUTAINT_RUNTIME_HOST_RANKMESSAGE_H

#include "runtime/host/TaintBitmap.h"

#include <optional>
#include <string>
#include <string_view>

namespace gputaint {

/// Identifies an entry in the list of sends in one process's report.
struct SendId {
  auto operator<=>(const SendId &) const = default;

  /// A random number that stands for the sender's process. Process ids would
  /// not do, as they repeat from one machine to the next.
  uint64_t Token = 0;
  /// The send's position in the list, from 1, or 0 if the sender has not listed
  /// it.
  uint32_t Number = 0;
  std::optional<uint32_t> Rank{};
};

struct TaintMessage {
  struct NamedSecret {
    std::string Name;
    SendId Sent;
  };
  /// The secrets that some bytes hold together.
  struct Mix {
    auto operator<=>(const Mix &) const = default;

    /// Indices into Secrets. There is at least one.
    std::vector<uint32_t> Members;
    /// Whether the bytes were foreign to every place in the sender, as those of
    /// a retired secret are. They stay so in the receiver.
    bool IsForeignToAll = false;
  };
  struct Run {
    ByteRange Bytes;
    /// An index into Mixes.
    uint32_t Holds;
  };

  std::string encode() const;
  /// Parses a message. Returns std::nullopt if \p Text is cut short, is damaged
  /// or has an index or a run out of range.
  static std::optional<TaintMessage> decode(std::string_view Text);

  /// How many bytes the message describes. Those outside the runs are clean.
  uint64_t Size = 0;
  std::vector<NamedSecret> Secrets;
  std::vector<Mix> Mixes;
  /// The runs are in order, and do not overlap.
  std::vector<Run> Runs;
};

/// Returns the FNV-1a hash of \p Bytes, which is the same in every process.
uint64_t portableHash(std::string_view Bytes);

} // namespace gputaint

#endif
