//===- Lifetime.cpp - Erases and reports at a reset and at exit -----------===//

#include "runtime/host/Lifetime.h"

#include "common/Text.h"
#include "runtime/host/Runtime.h"

#include <cstdio>
#include <cstdlib>
#include <future>
#include <pthread.h>

namespace gputaint {

namespace {

std::optional<HostMarks::Lock> HeldAcrossFork;

/// Whether the runtime must wait for running kernels before a context goes
/// away. It need not if there is nothing to erase or report, and no
/// stream-ordered free is outstanding.
bool mustWait(Session &S) {
  return S->Mode.SecretsLive || !S->Frees.isEmpty() ||
         (S->Mode.erasesWhole() &&
          (!S->Allocations.all().empty() || S->Eraser.usesHeap()));
}

} // namespace

void Lifetime::registerHandlers() {
  pthread_atfork(beforeFork, [] { afterFork(false); }, [] { afterFork(true); });
  on_exit(
      [](int Status, void *) {
        int Replacement = 0;
        {
          Session S(Session::Plain);
          Replacement = S->Lifecycle.finishReport(S);
        }
        if ((Status & 0xff) == 0 && Replacement != 0) {
          std::fflush(nullptr);
          std::_Exit(Replacement);
        }
      },
      nullptr);
}

void Lifetime::vendorHasStarted() {
  if (HasStarted.load(std::memory_order_relaxed) || HasStarted.exchange(true))
    return;
  std::atexit([] {
    Session S(Session::Plain);
    S->Lifecycle.finishErasure(S);
  });
}

/// Takes all the runtime's locks, so that the child gets a consistent state.
/// The order is that in which a session takes them.
void Lifetime::beforeFork() {
  Runtime &State = Runtime::get();
  State.Mutex.lock();
  State.Stacks.beforeFork();
  HeldAcrossFork.emplace();
}

void Lifetime::afterFork(bool InChild) {
  Runtime &State = Runtime::get();
  if (InChild) {
    State.Lifecycle.IsForked = true;
    State.Lifecycle.EndingThread.reset();
    State.Mode.IsInert = State.Lifecycle.HasStarted.load();
  }
  HeldAcrossFork.reset();
  State.Stacks.afterFork(InChild);
  State.Mutex.unlock();
}

void Lifetime::leave(Session &S, int Context) {
  ContextTable &All = S->Contexts;
  if (!S->Mode.isActive() || !All.opened().contains(Context))
    return;
  // Pieces of the map may move to another device, so no member's kernels may be
  // running.
  bool IsMember = All.isMember(Context), DeviceWorks = true;
  if (IsMember && All.members().size() > 1 && S->Map && S->Map->isRead())
    All.waitForAll(S);
  bool NeedsWait = mustWait(S);
  if (NeedsWait)
    DeviceWorks = All.waitForContext(S, Context) == VendorApi::WaitResult::Done;
  if (!S->Mode.isActive() || !All.opened().contains(Context))
    return;
  S->Events.collect(S, NeedsWait && IsMember);
  S->Frees.abandon(S, Context);
  S->Graphs.fetchDownloadedTaint(S, 0, UINT64_MAX);

  AllocationList Removed = S->Allocations.all();
  // Memory that outlives its context normally stays. If the context has failed,
  // it could not be erased later either, and so is reported now.
  std::erase_if(Removed, [&](const std::shared_ptr<Allocation> &A) {
    return A->Owner != Context || (A->outlivesContext() && DeviceWorks);
  });
  S->Allocations.remove(S, Removed, DeviceWorks);
  S->Eraser.eraseOrReportHeap(
      S, Context, IsMember && S->Vendor.members().front() == Context,
      DeviceWorks);
  // Closing the last context may clear Policy::SecretsLive, so closed code must
  // be reported before that.
  if (All.opened().size() == 1)
    S->Findings.reportUnseenWork(S, true);
  S->Findings.flush(S);
  S->Modules.leave(S, Context);
  All.close(S, Context);
}

/// Waits for a context until \p Deadline, and returns whether its work
/// finished. The vendor does not wait for kernels at exit, so a program may
/// leave one that never ends. A separate thread does the waiting, and is
/// abandoned at the deadline.
bool Lifetime::waitAtExit(Session &S, int Context,
                          std::chrono::steady_clock::time_point Deadline) {
  std::packaged_task Wait([&Vendor = S->Vendor, Context] {
    return Vendor.synchronizeContext(Context, false);
  });
  std::future Outcome = Wait.get_future();
  bool IsOver = S.unlocked([&] {
    std::thread Waiter(std::move(Wait));
    bool InTime = S->Settings.ExitWait == 0 ||
                  Outcome.wait_until(Deadline) == std::future_status::ready;
    InTime ? Waiter.join() : Waiter.detach();
    return InTime;
  });
  HasGivenUp |= !IsOver;
  return IsOver && Outcome.get() == VendorApi::WaitResult::Done;
}

void Lifetime::finishErasure(Session &S) {
  if (!S->Mode.isActive())
    return;
  // Some memory outlives the last reset. Erasing it needs a context, so open
  // one.
  if (S->Contexts.opened().empty() && !S->Allocations.all().empty())
    S.unlocked([] { const Session Reopened(Session::OnDevice); });
  std::map<int, bool> DeviceWorks;
  bool NeedsWait = mustWait(S);
  auto Deadline = std::chrono::steady_clock::now() +
                  std::chrono::seconds(S->Settings.ExitWait);
  for (int Context : std::set(S->Contexts.opened()))
    DeviceWorks[Context] = !NeedsWait || waitAtExit(S, Context, Deadline);
  if (!S->Mode.isActive())
    return;
  S->Events.collect(S, NeedsWait && !HasGivenUp);
  for (auto [Context, Unused] : DeviceWorks)
    S->Frees.abandon(S, Context);

  for (const std::shared_ptr<Allocation> &A : S->Allocations.all()) {
    if (!DeviceWorks.contains(A->Owner))
      A->Owner = VendorApi::FirstMember;
    Erasure::eraseOrReport(
        S, A, A->Owner == VendorApi::FirstMember || DeviceWorks[A->Owner],
        StackDepot::None);
  }
  if (!HasGivenUp)
    S->Mappings.eraseOrReportUnmapped(S);
  for (auto [Context, DeviceWorks] : DeviceWorks) {
    S->Eraser.eraseOrReportHeap(S, Context, S->Contexts.isMember(Context),
                                DeviceWorks);
    S->Modules.leave(S, Context);
  }
  if (!DeviceWorks.empty())
    S->Findings.reportUnseenWork(S, true);
  S->Findings.flush(S);
  S->Mode.HasFinished = true;
  // The vendor's library is about to shut down, so later routes must not try to
  // read origins from the map.
  for (const auto &[Address, A] : S->Allocations.tracked())
    A->IsOnMap = false;
}

int Lifetime::finishReport(Session &S) {
  // A process that never used a device has had no erasure at exit, but a secret
  // on the host may still have taken a way round the runtime.
  if (!HasStarted && !IsForked && S->Mode.isActive())
    S->Findings.reportUnseenWork(S, false);
  const Policy &Mode = S->Mode;
  S->Findings.flush(S);
  if (!S->Settings.Report.empty() && !Mode.IsInert)
    S.symbolize();
  if (FinalStatus >= 0)
    return Mode.IsInert ? 0 : FinalStatus.load();
  if (Mode.BuiltToTrack && !build::canTrack() && !IsForked)
    say("warning: some of this program was built for tracking, but it is "
        "linked with the runtime that only erases; nothing was tracked");
  // A child that has not used the GPU leaves the report to its parent. So does
  // a program, such as a compiler, that has only inherited the preloaded
  // runtime.
  bool IsBystander = IsForked || (!Mode.BuiltToTrack && !Mode.BuiltToErase &&
                                  !Mode.SecretsLive);
  if ((!Mode.tracks() && !Mode.erases()) || (IsBystander && !HasStarted))
    return 0;
  S->Results.HasLabels = Mode.tracks() && Mode.HasLabels;
  bool Written = S->Results.finish(S->Rules, IsForked);
  int Status = S->Results.hasFailed() ? int(S->Settings.ExitCode) : 0;
  return FinalStatus = Status == 0 && !Written ? EXIT_FAILURE : Status;
}

void Lifetime::abortRun(Session &S) {
  if (EndingThread || FinalStatus >= 0 || S->Mode.IsInert)
    return;
  EndingThread = std::this_thread::get_id();
  say("on_leak=abort: erasing the secrets and ending the process");
  finishErasure(S);
  int Status = finishReport(S);
  S.unlocked([&] {
    std::fflush(nullptr);
    std::_Exit(Status != 0 ? Status : EXIT_FAILURE);
  });
}

} // namespace gputaint
