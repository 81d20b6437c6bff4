//===- Report.h - All that a run found, as text and as JSON -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_REPORT_H
#define GPUTAINT_RUNTIME_HOST_REPORT_H

#include "runtime/host/Options.h"
#include "runtime/host/ReportDiagram.h"
#include "runtime/host/Suppressions.h"

#include <atomic>
#include <deque>
#include <functional>

namespace gputaint {

struct AllocationRecord {
  /// The bytes that hold one secret.
  struct Share {
    uint64_t Bytes = 0;
    std::vector<ByteRange> Ranges;
    /// Whether those ranges also cover bytes that do not hold it.
    bool IsApproximate = false;
  };

  uint64_t Size = 0, Erased = 0;
  std::vector<ByteRange> Tainted{};
  /// Whether those ranges also cover bytes that are clean.
  bool IsApproximate = false;
  StackDepot::Id MadeAt = StackDepot::None;
  /// With labels, by the secret's name.
  std::map<std::string, Share> Labels{};
};

/// The secrets that the parts with one name held as they went back to a pool.
struct PartRecord {
  uint64_t Returns = 0, Bytes = 0, Erased = 0;
  /// These have no ranges.
  std::map<std::string, AllocationRecord::Share> Labels;
};

class Report {
public:
  Report(const Options &Settings, StackDepot &Stacks, ReportDiagram &Diagram)
      : Settings(Settings), Stacks(Stacks), Diagram(Diagram) {}

  /// Merges findings of one kind, place and reason, and prints the first.
  /// Crossings are merged only if they are between the same secrets.
  /// \p Rule is the suppression that matches, if any. \p Explain gets the
  /// merged finding before it is printed.
  void add(Finding New, Suppressions::Entry *Rule,
           const std::function<void(Finding &)> &Explain);
  /// Prints, once, a reason why the run has checked less than it should.
  void addError(const std::string &Text);
  /// The number of distinct findings that fail the run.
  size_t failures() const;
  bool hasFailed() const { return failures() != 0 || !Errors.empty(); }
  bool hasLeak() const { return Leaked; }

  /// Gives \p Summary the ranges of \p Taint, which starts \p Offset bytes into
  /// its allocation.
  void describeTaint(AllocationRecord &Record, const TaintBitmap &Taint,
                     uint64_t Offset) const;
  /// How many ranges the next list may have.
  uint64_t rangeLimit() const;
  void addAllocation(uint64_t Index, AllocationRecord Record);
  /// Adds so many returns of a part, which held \p Bytes secret bytes in all.
  void addPart(const std::string &Name, uint64_t Returns, uint64_t Bytes,
               const AllocationRecord &Record);

  /// Prints the summary and writes the JSON. False if that could not be done.
  /// A process that was forked puts its id into the file's name.
  bool finish(const std::vector<SourceRule> &Rules, bool IsForked);

  Suppressions Accepted;
  /// A launch that needs nothing else is counted without the lock.
  std::atomic<uint64_t> Launches = 0;
  uint64_t ErasedBytes = 0;
  bool HasLabels = false;

private:
  void printSummary() const;
  std::string json(const std::vector<SourceRule> &Rules) const;

  const Options &Settings;
  StackDepot &Stacks;
  ReportDiagram &Diagram;
  std::deque<Finding> Findings;
  std::map<std::string, Finding *> ByPlace;
  std::map<uint64_t, AllocationRecord> Allocations;
  std::map<std::string, PartRecord> Parts;
  uint64_t ListedRanges = 0, OmittedAllocations = 0;
  std::set<std::string> Errors;
  bool Leaked = false;
};

} // namespace gputaint

#endif
