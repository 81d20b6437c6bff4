// A module that the emulator takes for the runtime's own, which has code for every card.
#include "portable.h"

extern "C" __global__ void __gputaint_service() {}

GPU(Error_t) launchService() {
  return GPU(LaunchKernel)(reinterpret_cast<void *>(__gputaint_service), 1, 1, nullptr, 0, nullptr);
}
