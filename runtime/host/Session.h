//===- Session.h - One turn of a thread in the runtime ----------*- C++ -*-===//
//
// One lock guards the runtime's state. A Session holds it, and gives access to
// that state, so a function that takes a Session has the lock.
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
  /// What a session gathers before it takes the lock. Capturing a stack and
  /// opening a context may both wait, so neither can be done later.
  enum Kind : uint8_t {
    /// Gathers nothing, and so never creates a context.
    Plain,
    /// The stack of the program's call.
    WithStack,
    /// The calling thread's context, which it opens unless that has been done.
    OnDevice,
    /// The context and the stack.
    OnDeviceWithStack,
    /// The context and, if there is a secret, the few frames that name a
    /// launch.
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

  /// Symbolizes every stack that has been captured, so that StackDepot::read()
  /// can be used. This may drop the lock.
  void symbolize();

  /// Whether the calling thread holds the runtime's lock.
  static bool isHeld();

  /// The calling thread's context, or a negative number if the session's Kind
  /// did not ask for it or it cannot be used.
  int Context = -1;
  /// The stack of the program's call, if the session's Kind asked for it.
  StackDepot::Id CallStack = StackDepot::None;

private:
  void lock();
  void unlock();

  Runtime &State;
  sigset_t FormerSignals{};
};

} // namespace gputaint

#endif
