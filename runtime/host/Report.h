//===- Report.h - All that a run found, as text and as JSON -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_REPORT_H
#define GPUTAINT_RUNTIME_HOST_REPORT_H

#include "runtime/host/Flows.h"
#include "runtime/host/Options.h"
#include "runtime/host/Suppressions.h"

#include <deque>
#include <functional>

namespace gputaint {

struct AllocationSummary {
  uint64_t Size = 0, Erased = 0;
  std::vector<ByteRange> Tainted;
  StackDepot::Id MadeAt = StackDepot::None;
};

class Report {
public:
  Report(const Options &Settings, StackDepot &Stacks, Flows &Graph)
      : Settings(Settings), Stacks(Stacks), Graph(Graph) {}

  /// Merges findings of one kind, place and reason, and prints the first.
  /// \p Explain gets the merged one before that. Returns the merged one, whose
  /// address is stable.
  Finding &add(Finding New, const std::function<void(Finding &)> &Explain);
  /// The number of distinct findings that fail the run.
  size_t failures() const;
  bool hasLeak() const { return Leaked; }
  void addAllocation(uint64_t Index, AllocationSummary Summary);

  /// Prints the summary and writes the JSON. False if that could not be done.
  bool finish(const std::vector<SourceRule> &Rules);

  Suppressions Accepted;
  uint64_t Launches = 0, ErasedBytes = 0;

private:
  void printSummary() const;
  std::string json(const std::vector<SourceRule> &Rules) const;

  const Options &Settings;
  StackDepot &Stacks;
  Flows &Graph;
  std::deque<Finding> Findings;
  std::map<std::string, Finding *> ByPlace;
  std::map<uint64_t, AllocationSummary> Allocations;
  bool Leaked = false;
};

} // namespace gputaint

#endif
