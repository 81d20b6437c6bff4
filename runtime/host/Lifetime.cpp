//===- Lifetime.cpp - Start-up, device reset and exit ---------------------===//

#include "common/Text.h"
#include "runtime/host/Build.h"
#include "runtime/host/Tracker.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <unistd.h>
#include <utility>

namespace gputaint {

namespace {

constexpr int BadSettingsStatus = 2;

void refuseIfWrong(const char *Variable, const std::string &Problem) {
  if (Problem.empty())
    return;
  say(concat("error: ", Variable, ": ", Problem));
  std::_Exit(BadSettingsStatus);
}

/// Bad settings stop the program before it runs, and the exit handler, being
/// the first registered, runs last.
__attribute__((constructor)) void initialise() { Tracker::get(); }

} // namespace

Tracker &Tracker::get() {
  static auto *const Instance = new Tracker;
  return *Instance;
}

Tracker::Tracker() : ProcessId(getpid()) {
  refuseIfWrong(
      "GPUTAINT_OPTIONS",
      Settings.parse(build::setting("GPUTAINT_OPTIONS").value_or("")));
  refuseIfWrong(
      "GPUTAINT_SOURCES",
      parseSourceRules(build::setting("GPUTAINT_SOURCES").value_or(""), Rules));
  if (Settings.Help)
    sayLines(Options::help());
  if (!Settings.Suppressions.empty())
    refuseIfWrong("suppressions", Results.Accepted.load(Settings.Suppressions));
  if (!Settings.Report.empty()) {
    // The program may change its directory.
    std::error_code Ignored;
    Settings.Report = std::filesystem::absolute(Settings.Report, Ignored);
  }
  on_exit([](int Status,
             void *Self) { static_cast<Tracker *>(Self)->finish(Status); },
          this);
}

/// With sources named, copies are followed even in a program that was built
/// without the plugin. Its kernels are then reported as untracked.
bool Tracker::tracking() const {
  return build::canTrack() && (BuiltToTrack || (!Erasing && !Rules.empty()));
}

bool Tracker::open(int Ordinal) {
  if (Finished || (!tracking() && !erasing()))
    return false;
  if (auto Known = Opened.find(Ordinal); Known != Opened.end())
    return Known->second;
  bool Works = Device.open(Ordinal, tracking());
  if (Works || !Opened.empty())
    Opened[Ordinal] = Works;
  MapIsBehind = true;
  return Works;
}

bool Tracker::start() {
  if (Finished || (!tracking() && !erasing()) ||
      (Opened.empty() && !open(Device.current())))
    return false;
  // The vendor's own handler is registered by now, so this one runs before it.
  if (!std::exchange(ExitHandlerSet, true))
    std::atexit([] {
      if (Tracker &Self = get(); getpid() == Self.ProcessId) {
        Self.leave();
        Lock Held(Self.Mutex);
        Self.Finished = true;
      }
    });
  if (!tracking() || !MapIsBehind)
    return true;

  bool IsNew = !Map;
  if (IsNew)
    Map = DeviceMap::create(Device, Settings.withholds());
  if (!Map || (IsNew && SecretsLive && !Map->activate()))
    return false;
  MapIsBehind = false;
  for (int Ordinal : Device.opened())
    for (auto &[Handle, M] : Modules)
      linkModule(M, Ordinal);
  // These date from before a tracked library was loaded, or from another map.
  for (const auto &[Address, A] : std::map(Allocations))
    if (!A->IsOnMap && Allocations.contains(Address) && !attach(*A)) {
      reportUntracked(describe(*A) + " could not be put on the taint map",
                      false);
      forget(*A);
    }
  return true;
}

bool Tracker::wait(Lock &Held, std::optional<Stream> Which) {
  uint64_t Begun = LaunchesBegun, Time = Pending.now();
  Held.unlock();
  bool Works = Which ? Device.synchronize(*Which) : Device.synchronizeDevices();
  Held.lock();
  if (!Which)
    LaunchesOver = std::max(LaunchesOver, Begun);
  collectEvents();
  if (Works)
    Pending.retire(Time, Which ? std::optional(Device.current()) : std::nullopt,
                   Which);
  return Works;
}

void Tracker::resetting() { leave(Device.current()); }

void Tracker::leave(std::optional<int> Ordinal) {
  Lock Held(Mutex);
  std::vector<int> Open = Device.opened();
  auto Leaves = [&](int Each) { return Each == Ordinal.value_or(Each); };
  if (Finished || std::ranges::none_of(Open, Leaves))
    return;
  bool Last = std::ranges::all_of(Open, Leaves),
       MapStays = !Leaves(Open.front());
  if (!Map && SecretsLive)
    start();
  findVariablesToErase();
  // A program that holds no secret may exit while its kernels still run.
  bool UsesHeap = Secrets.HeapNode || !OwnHeapRecords.empty();
  bool MayHoldSecrets =
      SecretsLive || (erasesWhole() && (!Allocations.empty() || UsesHeap));
  bool Works = (Last && !MayHoldSecrets) || wait(Held, std::nullopt);
  collectEvents(MayHoldSecrets);

  std::vector<std::shared_ptr<Allocation>> Going;
  for (const auto &[Address, A] : Allocations)
    if (Address == A->Begin && (Last || Leaves(A->Owner)))
      Going.push_back(A);
  std::vector<bool> IsClean(Going.size());
  for (size_t I = 0; I < Going.size(); ++I)
    IsClean[I] = settle(Going[I], Works, std::nullopt);
  if (!MapStays) {
    settleHeap(Works);
    Secrets.HeapNode = 0;
  }
  if (SecretsLive)
    reportUnseenWork();

  if (Last)
    dropMap();
  for (size_t I = 0; I < Going.size(); ++I)
    for (uint64_t Memory : forget(*Going[I], IsClean[I]))
      Device.release(Memory);
  for (int Each : Open | std::views::filter(Leaves)) {
    if (auto Records = OwnHeapRecords.extract(Each))
      zeroHeap(Records.mapped(), Works);
    for (auto &[Handle, M] : Modules)
      if (auto Gone = M.On.extract(Each))
        unlink(Gone.mapped());
    std::erase_if(Modules,
                  [&](const auto &M) { return M.second.OnlyOn == Each; });
    Device.close(Each);
    Opened.erase(Each);
  }
  if (Last) {
    Opened.clear();
    SecretsLive = false;
  } else if (Map && Ordinal && !Map->leaveDevice(*Ordinal)) {
    reportUntracked("the taint map was lost with a device that was reset");
    TaintIsUnknown = true;
    Map->disconnect();
    dropMap();
  }
}

/// The next call that needs a map makes a new one, in which all is clean.
void Tracker::dropMap() {
  for (auto &[Handle, M] : Modules)
    for (auto &[Ordinal, I] : M.On) {
      checkHeapErasure(I);
      I = {.Variables = std::move(I.Variables)};
    }
  for (auto &[Address, A] : Allocations)
    A->IsOnMap = false;
  Secrets.HeapNode = 0;
  Map.reset();
  MapIsBehind = true;
  EventFindings.clear();
}

Tracker::Lock::~Lock() {
  Tracker &Self = get();
  if (Self.Settings.OnLeak != Options::Action::Abort)
    return;
  if (!owns_lock())
    lock();
  bool Ends = Self.Results.hasLeak() && !std::exchange(Self.Aborting, true);
  unlock();
  if (Ends)
    Self.abortRun();
}

void Tracker::abortRun() {
  say("on_leak=abort: erasing the secrets and ending the process");
  leave();
  finish(0);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void Tracker::finish(int Status) {
  if (getpid() != ProcessId)
    return;
  Lock Held(Mutex);
  if (BuiltToTrack && !build::canTrack())
    say("warning: some of this program was built for tracking, but it is "
        "linked "
        "with the runtime that only erases; nothing was tracked");
  if (!tracking() && !erasing())
    return;
  bool Written = Results.finish(Rules);
  int Replacement = Results.failures() != 0 ? int(Settings.ExitCode) : 0;
  if (Replacement == 0 && !Written)
    Replacement = EXIT_FAILURE;
  if ((Status & 0xff) == 0 && Replacement != 0) {
    std::fflush(nullptr);
    std::_Exit(Replacement);
  }
}

} // namespace gputaint
