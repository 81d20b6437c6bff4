//===- Fiber.h - A fiber that is dropped, never unwound ---------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_FIBER_H
#define GPUTAINT_EMULATOR_EXEC_FIBER_H

#include "emulator/exec/Mapping.h"

#include <boost/context/fiber.hpp>

#include <functional>
#include <memory>
#include <utility>

namespace gputaint::emu {

/// Boost destroys a suspended fiber by throwing through its stack, which
/// generated code cannot take. This wrapper forgets the fiber instead.
class Fiber {
public:
  static constexpr size_t StackBytes = 1 << 20;

  /// \p Body never returns.
  explicit Fiber(std::function<void()> Body) : Body(std::move(Body)) {}

  void resume() {
    if (std::exchange(Restart, false))
      start();
    std::construct_at(&Self.Context, std::move(Self.Context).resume());
  }

  void suspend() {
    std::construct_at(&Caller.Context, std::move(Caller.Context).resume());
  }

  /// Suspends for good: the next resume() runs the body from its start.
  [[noreturn]] void abandon() {
    Restart = true;
    suspend();
    __builtin_unreachable();
  }

private:
  using Context = boost::context::fiber;

  union Undestroyed {
    Undestroyed() : Context() {}
    ~Undestroyed() {}
    boost::context::fiber Context;
  };

  struct BorrowedStack {
    boost::context::stack_context Stack;
    boost::context::stack_context allocate() const { return Stack; }
    void deallocate(boost::context::stack_context &) const {}
  };

  void start() {
    // Stacks that all end on a page boundary would share a few cache sets.
    size_t Stagger =
        (reinterpret_cast<uintptr_t>(this) * 0x9e37 >> 8) % 64 * 256;
    BorrowedStack Memory;
    Memory.Stack.size = Stack.size() - Stagger;
    Memory.Stack.sp = Stack.data() + Memory.Stack.size;
    std::construct_at(&Self.Context, std::allocator_arg, Memory,
                      [this](Context &&From) -> Context {
                        std::construct_at(&Caller.Context, std::move(From));
                        Body();
                        __builtin_unreachable();
                      });
  }

  std::function<void()> Body;
  Mapping Stack{StackBytes};
  Undestroyed Self, Caller;
  bool Restart = true;
};

} // namespace gputaint::emu

#endif
