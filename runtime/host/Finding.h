//===- Finding.h - One thing that a run found -------------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_FINDING_H
#define GPUTAINT_RUNTIME_HOST_FINDING_H

#include "common/abi/Events.h"
#include "runtime/host/Labels.h"
#include "runtime/host/Provenance.h"
#include "runtime/host/TaintBitmap.h"

#include <array>

namespace gputaint {

/// One step of a route, such as "stored by f() at a.cu:3 into allocation 1".
struct Step {
  std::string Text;
  Frame Where;
};

struct Route {
  std::string Source;
  std::vector<Step> Steps;
  /// The source at which the route starts, as a node of the report's diagram.
  NodeId Start = 0;
};

/// Nothing in a finding is derived from the contents of memory. All but the
/// totals, the sources and the routes is about its first occurrence.
struct Finding {
  /// The bytes that leaked from a buffer, or into one.
  struct Extent {
    std::string Buffer;
    std::optional<uint64_t> Index;
    ByteRange Bytes;
    bool IsDestination;
    /// Its name, if the buffer is a part of a pool.
    std::string Part;
  };

  /// One line, without the kind.
  std::string message() const;
  /// The last step of each route.
  Step lastStep() const;
  std::vector<std::string> describe() const;

  abi::Finding Kind = abi::Finding::None;
  Stack Frames;
  /// Why something is untracked, or was not erased.
  std::string Reason;
  uint64_t Count = 1, Bytes = 0;
  bool Withheld = false, Suppressed = false;
  std::optional<Extent> Range;

  /// \name For a finding in a kernel
  /// @{
  std::string Kernel;
  std::optional<std::array<uint32_t, 3>> Block, Thread;
  Stack LaunchFrames;
  /// @}

  /// Its node in the report's diagram.
  NodeId Node = 0;
  /// All that its sources and routes have been made from.
  Provenance Explained;
  /// For leak-to-other, these are only the foreign secrets, and Allowed are
  /// those whose place it is.
  Names Sources, Allowed;
  /// The most recent first.
  std::vector<Route> Routes;
  std::vector<std::string> Notes;
};

std::string_view nameOf(abi::Finding Kind);
/// For example `"a", "b"`. A long list is cut short.
std::string quoted(const Names &All);

} // namespace gputaint

#endif
