//===- Session.cpp - One turn of a thread in the runtime ------------------===//

#include "runtime/host/Session.h"

#include "runtime/host/Runtime.h"

#include <cassert>
#include <unistd.h>

namespace gputaint {

namespace {

thread_local bool HoldsLock = false;

/// How many frames are captured for a launch. About half are the runtime's own.
constexpr int LaunchFrames = 10;

/// Returns all signals except those that report a fault, which must not be
/// blocked.
sigset_t blockableSignals() {
  sigset_t All;
  sigfillset(&All);
  for (int Fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&All, Fault);
  return All;
}

} // namespace

Session::Session(Kind Needs) : State(Runtime::get()) {
  const Policy &Mode = State.Mode;
  bool IsActive = Mode.isActive();
  if (Needs == WithStack || (Needs == OnDeviceWithStack && IsActive))
    CallStack = State.Stacks.capture(StackDepot::MaxFrames, Mode.tracks());
  else if (Needs == ForLaunch && Mode.SecretsLive)
    CallStack = State.Stacks.capture(LaunchFrames);

  VendorApi::Role Role = VendorApi::Role::Unusable;
  if (Needs >= OnDevice && IsActive) {
    int Current = State.Vendor.current();
    Role = State.Vendor.open(Current, Mode.tracks());
    if (Role != VendorApi::Role::Unusable) {
      Context = Current;
      State.Lifecycle.watchForEnd();
    }
  }
  lock();
  if (Context >= 0)
    State.Contexts.enter(*this, Role);
}

Session::~Session() {
  State.Findings.flush(*this);
  if (State.Settings.OnLeak == Options::Action::Abort &&
      State.Results.hasLeak())
    State.Lifecycle.abortRun(*this);
  unlock();
  if (State.Mode.SecretsLive && State.Mode.isActive())
    State.Vendor.watchClosedCode();
}

void Session::symbolize() {
  while (!State.Stacks.isSymbolized())
    unlocked([&] { State.Stacks.symbolize(); });
}

bool Session::isHeld() { return HoldsLock; }

void Session::lock() {
  assert(!HoldsLock && "sessions do not nest");
  sigset_t Blocked = blockableSignals();
  pthread_sigmask(SIG_BLOCK, &Blocked, &FormerSignals);
  State.Mutex.lock();
  HoldsLock = true;
  if (!State.Lifecycle.stopsThisThread())
    return;
  // Another thread is erasing memory and will then end the process. If this one
  // went on, the program could take those zeros for its results.
  unlock();
  while (true)
    pause();
}

void Session::unlock() {
  HoldsLock = false;
  State.Mutex.unlock();
  pthread_sigmask(SIG_SETMASK, &FormerSignals, nullptr);
}

} // namespace gputaint
