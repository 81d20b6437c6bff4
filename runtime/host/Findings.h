//===- Findings.h - The queue of findings to report -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_FINDINGS_H
#define GPUTAINT_RUNTIME_HOST_FINDINGS_H

#include "runtime/host/Routes.h"
#include "runtime/host/Session.h"
#include "runtime/host/Suppressions.h"

#include <deque>
#include <functional>

namespace gputaint {

/// A finding that the host has made, before its stacks have been symbolized.
struct FindingDraft {
  abi::Finding Kind;
  std::string Reason{};
  uint64_t Bytes = 0;
  bool Withheld = false;
  StackDepot::Id Where = StackDepot::None;
  /// The allocation that held the secrets, and where in it they were.
  std::shared_ptr<Allocation> In{};
  ByteRange Range{};
  /// If the finding stands for many allocations, the one that its note names.
  std::shared_ptr<Allocation> FirstAffected{};
  Cause From{};
  /// In a process with labels, the names of the secrets involved. If this is
  /// empty, the names are taken from the provenance in From.
  Names Secrets{};
  /// For leak-to-other, the secrets for which the memory is reserved.
  Names Allowed{};
  std::vector<std::string> Notes{};
};

/// Every finding passes through this queue on its way to the report. A
/// finding's text needs the symbolizer, which is a child process and so must
/// not be used under the runtime's lock. Findings therefore wait here until
/// their session ends, or until a caller that may drop the lock calls flush().
class FindingQueue {
public:
  /// Queues a function that needs symbolized stacks.
  void defer(std::function<void(Session &)> Step) {
    Queue.push_back(std::move(Step));
  }
  /// Symbolizes the stacks, and runs all that is queued. This may drop the
  /// lock.
  void flush(Session &S);
  /// Adds a finding to the report, with its routes. Only a queued function may
  /// call this. If labels have already given \p New its Sources, \p From
  /// supplies only the routes of those secrets, and otherwise it supplies the
  /// names too. \p Rule is the suppression that matches, or null.
  static void add(Session &S, Finding New, const Cause &From,
                  Suppressions::Entry *Rule);

  /// Queues a finding that the host has made.
  void report(FindingDraft New);
  /// Reports, with the stack of the session's call, something that taint cannot
  /// follow.
  void reportUntracked(Session &S, std::string Reason);
  /// Reports a call whose effect on taint the runtime does not model, unless
  /// the process has no secret yet.
  void reportUnmodelled(Session &S, const char *Call);
  /// Reports something that lets the program move data unseen from now on, such
  /// as exporting memory. That matters even if the first secret comes later, so
  /// the finding is kept until then.
  void reportBypass(Session &S, std::string Reason);
  /// Reports, once, that a module was built by another version of gputaint.
  void reportOtherVersion(Session &S);
  /// Reports, once, that a module was built with labels and the process's map
  /// without them, or the reverse.
  void reportOtherLayout(Session &S);
  /// Reports the functions of closed libraries that have run without a summary.
  /// With \p IsFinal, that includes all that may have run unseen. This drops
  /// the lock.
  void reportUnseenWork(Session &S, bool IsFinal);

  /// Returns the cause of a finding in the bytes that are set in \p Chosen,
  /// whose first byte is at \p Address.
  static Cause causeIn(Session &S, uint64_t Address, const TaintBitmap &Chosen);
  static Finding::Extent extent(Session &S, const Allocation &A,
                                ByteRange Bytes, bool IsDestination);

  /// The kernels, functions and libraries that the program has passed to
  /// gputaint_summarize(), and that are therefore not reported as untracked.
  std::set<std::string> Summarized;

private:
  std::deque<std::function<void(Session &)>> Queue;
  /// The reasons that reportBypass() was given before there was a secret.
  std::set<std::string> EarlyBypasses;
  std::set<std::string> ReportedClosedCode;
  bool HasOtherVersion = false, HasOtherLayout = false;
};

} // namespace gputaint

#endif
