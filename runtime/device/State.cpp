//===- State.cpp - Whether there is a secret, and plain findings ----------===//

#include "runtime/device/Block.h"
#include "runtime/device/Calls.h"
#include "runtime/device/Events.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

uint32_t __gputaint_is_idle(uint32_t Together,
                            [[maybe_unused]] uint8_t *Borrowed,
                            [[maybe_unused]] uint64_t BorrowedSize) {
  bool IsIdle = !isActive();
#ifdef __AMDGPU__
  // Its barriers pair up wherever they are, and tracking adds them only for
  // shared memory.
  return Together && BorrowedSize ? broadcast(IsIdle, Borrowed, BorrowedSize)
                                  : IsIdle;
#else
  return Together ? __nvvm_bar0_and(IsIdle) : IsIdle;
#endif
}

uint32_t __gputaint_is_active() { return isActive(); }

uint32_t __gputaint_stale_taint() { return link().Stale; }

uint32_t __gputaint_declared_label(const abi::Event *Declaration) {
  return isActive() ? Declaration->Labels.Arrived : 0;
}

void __gputaint_check(abi::Event *Finding, uint32_t Tainted) {
  if (__builtin_expect(Tainted, false)) {
    noteLabels(*Finding, labelsIn(Tainted));
    countEvent(*Finding, link().Doorbell);
  }
}

uint32_t __gputaint_untracked(abi::Event *Finding) {
  return reportUntracked(*Finding);
}

} // extern "C"
