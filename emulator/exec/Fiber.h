//===- Fiber.h - Stacks that one host thread switches between ---*- C++ -*-===//
//
// Each GPU thread that has to wait gets a fiber: a stack of its own, on which
// it can be suspended. Lanes in lockstep switch every few instructions, so a
// switch is inline assembly and makes no call. That keeps the CPU's prediction
// of returns right, because one lane is usually suspended inside the same calls
// as the next.
//
// All fibers share the floating-point modes of their host thread. A fiber's
// stack is never unwound, so no destructor runs on one that is abandoned.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_FIBER_H
#define GPUTAINT_EMULATOR_EXEC_FIBER_H

#include "emulator/exec/GuardedPages.h"

#include <cstdint>

namespace gputaint::emu {

/// The stack pointer of a suspended fiber. The address at which the fiber
/// resumes is on top of that stack.
using Continuation = void *;

/// Suspends the caller, stores its continuation in \p Current, and resumes
/// \p Next.
[[gnu::always_inline]] inline void switchStacks(Continuation &Current,
                                                Continuation Next) {
  Continuation *Saved = &Current;
  // The first instruction steps over the red zone: the 128 bytes below the
  // stack pointer that the caller may be using.
  asm volatile("lea -128(%%rsp), %%rsp\n"
               "push %%rbp\n"
               "lea 1f(%%rip), %%rax\n"
               "push %%rax\n"
               "mov %%rsp, (%0)\n"
               "mov %1, %%rsp\n"
               "pop %%rax\n"
               "jmp *%%rax\n"
               "1: pop %%rbp\n"
               "lea 128(%%rsp), %%rsp"
               : "+D"(Saved), "+S"(Next)
               :
               : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12",
                 "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",
                 "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                 "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

class Fiber {
public:
  /// With an odd number of pages, neighbouring stacks use different sets of the
  /// CPU's address translation cache.
  static constexpr size_t StackBytes = 257 << 12;

  /// Discards whatever the stack holds, and returns a continuation that calls
  /// \p Body on it. \p Body must not return.
  Continuation restart(void (*Body)()) {
    // Each stack starts at a slightly different offset in its page. Otherwise
    // the tops of all stacks would compete for the same few cache sets.
    size_t Stagger =
        (reinterpret_cast<uintptr_t>(this) * 0x9e37 >> 8) % 48 * 64;
    auto *Top = reinterpret_cast<void **>(Stack.data() + StackBytes - Stagger);
    // A null return address ends a debugger's backtrace.
    Top[-1] = nullptr;
    Top[-2] = reinterpret_cast<void *>(Body);
    return static_cast<Continuation>(Top - 2);
  }

private:
  GuardedPages Stack{StackBytes};
};

} // namespace gputaint::emu

#endif
