//===- State.cpp - Whether there is a secret, and plain findings ----------===//
//
// The smallest functions of the device runtime. They read a field of the
// module's link, or record a finding that has no address. DeviceCalls.def
// documents each of them.
//
//===----------------------------------------------------------------------===//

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
  // On AMD, barriers pair up wherever they are in the code, so threads may take
  // different paths. They must agree only if there is shared memory, for which
  // tracking adds barriers of its own.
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
