//===- Session.h - One turn of a thread in the runtime ----------*- C++ -*-===//
//
// One lock guards the runtime's state. A Session holds it, and is the only way
// to reach that state, so a function that takes a Session has the lock.
//
// The lock is never held while the runtime waits for the program's work, asks
// the dynamic loader, or talks to the symbolizer, since each of those may need
// another thread that is about to call the runtime. Such steps are taken before
// the lock is, or inside unlocked().
//
// Signals are blocked while the lock is held. A handler of the program's may
// call `exit`, which needs the lock and a consistent state.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_SESSION_H
#define GPUTAINT_RUNTIME_HOST_SESSION_H

#include "runtime/host/Stacks.h"

#include <csignal>

namespace gputaint {

struct Runtime;

class Session {
public:
  /// What a session finds out before it takes the lock.
  enum Kind : uint8_t {
    /// Nothing. It makes no context.
    Plain,
    /// The stack of the program's call.
    WithStack,
    /// The calling thread's context, which it opens unless that has been done.
    OnDevice,
    /// Both.
    OnDeviceWithStack,
    /// The context, and the few frames that name a launch if there is a secret.
    ForLaunch,
  };

  explicit Session(Kind Needs);
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  /// Reports the findings that are queued. With `on_leak=abort`, the process
  /// ends here if one of them is a leak.
  ~Session();

  Runtime *operator->() const { return &State; }

  /// Calls \p Body without the lock. Other threads may change any state
  /// meanwhile, so the caller must look up again what it still needs.
  template <typename Fn> auto unlocked(const Fn &Body) {
    struct Relock {
      ~Relock() { Self.lock(); }
      Session &Self;
    } AtReturn{*this};
    unlock();
    return Body();
  }

  /// Makes every stack that has been captured readable. It may drop the lock.
  void symbolize();

  /// Whether the calling thread holds the runtime's lock.
  static bool isHeld();

  /// The calling thread's context, if it has been asked for and can be used.
  /// Otherwise it is negative.
  int Context = -1;
  StackDepot::Id CallStack = StackDepot::None;

private:
  void lock();
  void unlock();

  Runtime &State;
  sigset_t FormerSignals{};
};

} // namespace gputaint

#endif
