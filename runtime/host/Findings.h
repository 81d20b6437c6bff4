//===- Findings.h - The queue of findings to report -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_FINDINGS_H
#define GPUTAINT_RUNTIME_HOST_FINDINGS_H

#include "runtime/host/Routes.h"
#include "runtime/host/Session.h"
#include "runtime/host/Suppressions.h"

#include <deque>
#include <functional>

namespace gputaint {

/// A finding of the host's whose stacks have not been symbolized yet.
struct FindingDraft {
  abi::Finding Kind;
  std::string Reason{};
  uint64_t Bytes = 0;
  bool Withheld = false;
  StackDepot::Id Where = StackDepot::None;
  /// The allocation that held the secrets, and where in it they were.
  std::shared_ptr<Allocation> In{};
  ByteRange Range{};
  /// For a finding that stands for many allocations, the one to name.
  std::shared_ptr<Allocation> FirstAffected{};
  Cause From{};
  /// With labels, the secrets that it is about. See FindingQueue::add().
  Names Secrets{};
  /// For leak-to-other, the secrets whose place it is.
  Names Allowed{};
  std::vector<std::string> Notes{};
};

/// A finding's text needs the symbolizer, which must not be used under the
/// lock. So findings wait here until their session ends.
class FindingQueue {
public:
  /// Queues a step that reads stacks.
  void defer(std::function<void(Session &)> Step) {
    Queue.push_back(std::move(Step));
  }
  /// Takes all queued steps. It may drop the lock.
  void flush(Session &S);
  /// For a queued step. Adds a finding to the report, with its routes. If it
  /// has sources, the labels have told them, and \p From only gives the routes.
  static void add(Session &S, Finding New, const Cause &From,
                  Suppressions::Entry *Rule);

  void report(FindingDraft New);
  /// Reports something that taint does not follow, at the session's call.
  void reportUntracked(Session &S, std::string Reason);
  /// Reports a call whose effect is not modelled, if there may be a secret.
  void reportUnmodelled(Session &S, const char *Call);
  /// Reports something that leaves a way round the runtime open. That matters
  /// even if the first secret comes later.
  void reportBypass(Session &S, std::string Reason);
  /// Reports once that a module was built by another version.
  void reportOtherVersion(Session &S);
  /// Likewise for a module that needs the other layout of the map.
  void reportOtherLayout(Session &S);
  /// Reports the closed code that has run. With \p IsFinal, that includes all
  /// that may have run unseen. It drops the lock.
  void reportUnseenWork(Session &S, bool IsFinal);

  /// The cause of a finding in the bytes from \p Address on that have a bit in
  /// \p Chosen.
  static Cause causeIn(Session &S, uint64_t Address, const TaintBitmap &Chosen);
  static Finding::Extent extent(Session &S, const Allocation &A,
                                ByteRange Bytes, bool IsDestination);

  /// The kernels, functions and libraries that the program has described.
  std::set<std::string> Summarized;

private:
  std::deque<std::function<void(Session &)>> Queue;
  /// What bypassed() was told before there was a secret.
  std::set<std::string> EarlyBypasses;
  std::set<std::string> ReportedClosedCode;
  bool HasStaleModule = false, HasOtherLayout = false;
};

} // namespace gputaint

#endif
