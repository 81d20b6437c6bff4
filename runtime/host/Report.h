//===- Report.h - All that a run found, as text and as JSON -----*- C++ -*-===//
//
// The report prints each new finding as soon as it is added. At exit it prints
// the totals, and writes the JSON file if the option `report` asks for one.
// Every list in it has a limit, so that a long run cannot exhaust memory.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_REPORT_H
#define GPUTAINT_RUNTIME_HOST_REPORT_H

#include "runtime/host/Options.h"
#include "runtime/host/ReportDiagram.h"
#include "runtime/host/Suppressions.h"

#include <atomic>
#include <deque>
#include <functional>

namespace gputaint {

/// What one allocation held when it went away, for the JSON report. Ranges are
/// offsets in the allocation.
struct AllocationRecord {
  /// The bytes that hold one secret.
  struct Share {
    uint64_t Bytes = 0;
    std::vector<ByteRange> Ranges;
    /// Whether the ranges also cover bytes that do not hold the secret.
    bool IsApproximate = false;
  };

  uint64_t Size = 0, Erased = 0;
  std::vector<ByteRange> Tainted{};
  /// Whether the ranges in Tainted also cover bytes that are clean.
  bool IsApproximate = false;
  StackDepot::Id MadeAt = StackDepot::None;
  /// In a process with labels, the bytes of each secret, by its name.
  std::map<std::string, Share> Labels{};
};

/// The totals of what all parts with one name held when they went back to their
/// pool.
struct PartRecord {
  uint64_t Returns = 0, Bytes = 0, Erased = 0;
  /// The bytes of each secret, by its name. No ranges are kept for parts.
  std::map<std::string, AllocationRecord::Share> Labels;
};

class Report {
public:
  Report(const Options &Settings, StackDepot &Stacks, ReportDiagram &Diagram)
      : Settings(Settings), Stacks(Stacks), Diagram(Diagram) {}

  /// Adds a finding, and prints it if it is new. A finding with the same kind,
  /// stack and reason as an earlier one is merged into that, except that
  /// leak-to-other findings must also be between the same secrets.
  ///
  /// \p Rule is the suppression that matches, or null. \p Explain is called
  /// with the merged finding before any printing, to add its routes.
  void add(Finding New, Suppressions::Entry *Rule,
           const std::function<void(Finding &)> &Explain);
  /// Prints, once, a reason why the run has checked less than it should.
  void addError(const std::string &Text);
  /// Returns the number of distinct findings that fail the run.
  size_t failures() const;
  bool hasFailed() const { return failures() != 0 || !Errors.empty(); }
  bool hasLeak() const { return Leaked; }

  /// Fills \p Record with the ranges of \p Taint, which starts \p Offset bytes
  /// into its allocation.
  void describeTaint(AllocationRecord &Record, const TaintBitmap &Taint,
                     uint64_t Offset) const;
  /// Returns how many ranges the next allocation may list.
  uint64_t rangeLimit() const;
  void addAllocation(uint64_t Index, AllocationRecord Record);
  /// Adds \p Returns returns of the part \p Name, which held \p Bytes secret
  /// bytes in all.
  void addPart(const std::string &Name, uint64_t Returns, uint64_t Bytes,
               const AllocationRecord &Record);

  /// Prints the totals and writes the JSON file. Returns false if the file
  /// could not be written. With \p IsForked, the file's name gets the process
  /// id, so that a child does not overwrite its parent's report.
  bool finish(const std::vector<SourceRule> &Rules, bool IsForked);
  /// Returns the JSON report. Every stack must have been symbolized.
  std::string json(const std::vector<SourceRule> &Rules) const;

  Suppressions Accepted;
  /// The number of launches. It is atomic so that a launch which needs nothing
  /// else from the runtime can be counted without the lock.
  std::atomic<uint64_t> Launches = 0;
  uint64_t ErasedBytes = 0;
  bool HasLabels = false;

private:
  void printSummary() const;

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
