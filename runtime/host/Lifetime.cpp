//===- Lifetime.cpp - Start-up, device reset and exit ---------------------===//

#include "runtime/host/Tracker.h"
#include "support/Text.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace gputaint {

namespace {

constexpr int BadSettingsStatus = 2;

std::string_view environment(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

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
  refuseIfWrong("GPUTAINT_OPTIONS",
                Settings.parse(environment("GPUTAINT_OPTIONS")));
  refuseIfWrong("GPUTAINT_SOURCES",
                parseSourceRules(environment("GPUTAINT_SOURCES"), Rules));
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
  return BuiltToTrack || (!Erasing && !Rules.empty());
}

bool Tracker::start() {
  if (Finished || (!tracking() && !erasing()))
    return false;
  if (!Opened && !Device.open())
    return false;
  Opened = true;
  // The vendor's own handler is registered by now, so this one runs before it.
  if (!std::exchange(ExitHandlerSet, true))
    std::atexit([] {
      if (Tracker &Self = get(); getpid() == Self.ProcessId) {
        Self.leaveDevice();
        Lock Held(Self.Mutex);
        Self.Finished = true;
      }
    });
  if (!tracking() || !MapIsBehind)
    return true;

  if (!Map)
    Map = DeviceMap::create(Device, Settings.withholds());
  if (!Map)
    return false;
  MapIsBehind = false;
  for (auto &[Handle, M] : Modules)
    linkModule(M);
  // These date from before a tracked library was loaded.
  for (const auto &[Address, A] : std::map(Allocations))
    if (!A->Storage && Allocations.contains(Address) && !Map->attach(*A)) {
      reportUntracked(describe(*A) + " could not be put on the taint map",
                      false);
      forget(*A);
    }
  return true;
}

bool Tracker::wait(Lock &Held, std::optional<Stream> Which) {
  Held.unlock();
  bool Works = Which ? Device.synchronize(*Which) : Device.synchronizeDevice();
  Held.lock();
  collectEvents();
  return Works;
}

void Tracker::resetting() {
  if (Device.isTrackedDeviceCurrent())
    leaveDevice();
}

void Tracker::leaveDevice() {
  Lock Held(Mutex);
  if (!Opened || Finished)
    return;
  // A program that holds no secret may exit while its kernels still run.
  bool MayHoldSecrets = tracking() ? SecretsLive : !Allocations.empty();
  bool Works = !MayHoldSecrets || wait(Held, std::nullopt);
  collectEvents(MayHoldSecrets);
  for (const auto &[Address, A] : Allocations)
    if (Address == A->Begin)
      settle(A, Works, std::nullopt);
  settleHeap(Works);
  if (SecretsLive)
    for (const std::string &Name : Device.closedCode(Summarized))
      reportUntracked(
          concat("'", Name,
                 "' is in use, and its work on the device is not seen"),
          false);

  for (const auto &[Address, A] : Allocations)
    Graph.release(A->Node);
  Allocations.clear();
  for (auto &[Handle, M] : Modules) {
    M.Linked = 0;
    M.Addresses.clear();
    M.Tracked.clear();
    M.Variables.clear();
  }
  std::erase_if(Modules, [](const auto &M) { return M.second.IsDirect; });
  HeapNode = 0;
  Map.reset();
  MapIsBehind = true;
  SecretsLive = false;
  Ran.reset();
  SeenEvents.clear();
  Device.close();
  Opened = false;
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
  leaveDevice();
  finish(0);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void Tracker::finish(int Status) {
  if (getpid() != ProcessId)
    return;
  Lock Held(Mutex);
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
