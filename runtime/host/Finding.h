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

/// One way by which the secret Source came from where it was marked to a
/// finding.
struct Route {
  std::string Source;
  std::vector<Step> Steps;
  /// The source at which the route starts, as a node of the report's diagram.
  NodeId Start = 0;
};

/// A leak, a residue, or another problem, as the report shows it. Repeats at
/// one place are merged: Count, Bytes, Sources and Routes cover them all, and
/// the other fields describe the first.
///
/// No field is derived from the contents of memory, so a report cannot itself
/// leak a secret's value.
struct Finding {
  /// The bytes that leaked from a buffer, or into one.
  struct Extent {
    std::string Buffer;
    std::optional<uint64_t> Index;
    ByteRange Bytes;
    bool IsDestination;
    /// The name of the part, if the buffer is a part of a pool.
    std::string Part;
  };

  /// Returns a one-line description, without the name of the kind.
  std::string message() const;
  /// Returns the step with which each of the finding's routes ends.
  Step lastStep() const;
  /// Returns the lines that are printed for the finding.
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

  /// The finding's node in the report's diagram.
  NodeId Node = 0;
  /// The provenance from which Sources and Routes have been made so far. A
  /// repeat that brings nothing new adds no route.
  Provenance Explained;
  /// Sources names the secrets involved. For leak-to-other it has only the
  /// foreign ones, and Allowed names those for which the memory is reserved.
  Names Sources, Allowed;
  /// The routes, with the most recent first.
  std::vector<Route> Routes;
  std::vector<std::string> Notes;
};

std::string_view nameOf(abi::Finding Kind);
/// Lists names as in `"a", "b"`. A long list is cut short.
std::string quoted(const Names &All);

} // namespace gputaint

#endif
