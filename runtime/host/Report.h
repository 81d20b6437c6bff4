//===- Report.h - Findings, as text and as JSON -----------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_REPORT_H
#define GPUTAINT_RUNTIME_HOST_REPORT_H

#include "runtime/ABI.h"
#include "runtime/host/Bits.h"
#include "runtime/host/Options.h"
#include "runtime/host/Sources.h"

#include <map>

namespace gputaint {

/// Nothing in a finding is derived from the contents of memory.
struct Finding {
  abi::Finding Kind = abi::Finding::None;
  Stack Frames;
  /// Why something is untracked, or was not erased.
  std::string Reason;
  uint64_t Count = 1, Bytes = 0;
  SourceSet Sources;
  /// More lines about the first occurrence.
  std::vector<std::string> Notes;
};

struct AllocationSummary {
  uint64_t Size = 0, Erased = 0;
  std::vector<ByteRange> Tainted;
};

class Report {
public:
  explicit Report(const Options &Settings) : Settings(Settings) {}

  /// Merges findings of one kind, place and reason, and prints the first.
  /// Returns the merged one, whose address is stable.
  Finding &add(Finding New);
  /// The number of distinct findings that fail the run.
  size_t failures() const;

  void addAllocation(uint64_t Index, AllocationSummary Summary);
  /// Prints the summary and writes the JSON. False if that could not be done.
  bool finish(const std::vector<SourceRule> &Rules) const;

  uint64_t Launches = 0, ErasedBytes = 0;

private:
  std::string json(const std::vector<SourceRule> &Rules) const;

  const Options &Settings;
  std::deque<Finding> Findings;
  std::map<std::string, Finding *> ByPlace;
  std::map<uint64_t, AllocationSummary> Allocations;
};

std::string_view nameOf(abi::Finding Kind);

} // namespace gputaint

#endif
