// A library for the tests of the Python package, which load it with ctypes. It
// gives them device memory and one kernel under the same names for both vendors.

#include "portable.h"

#include <chrono>
#include <thread>

__global__ void increment(const unsigned char *In, unsigned char *Out) {
  Out[threadIdx.x] = In[threadIdx.x] + 1;
}

extern "C" {

void *allocate(size_t Size) {
  void *Memory = nullptr;
  (void)GPU(Malloc)(&Memory, Size);
  (void)GPU(Memset)(Memory, 1, Size);
  return Memory;
}

void release(void *Memory) { (void)GPU(Free)(Memory); }

void download(void *To, const void *From, size_t Size) {
  (void)GPU(Memcpy)(To, From, Size, GPU(MemcpyDeviceToHost));
}

void launch(const unsigned char *In, unsigned char *Out, size_t Size) {
  increment<<<1, Size>>>(In, Out);
}

// The next two stand for a framework in which one thread calls the GPU with a
// lock held, while another waits for that lock with the GIL held.
static volatile int Stage = 0;

static void waitForStage(int Wanted) {
  while (Stage != Wanted)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void allocateWhileGilIsHeld() {
  Stage = 1;
  waitForStage(2);
  allocate(16);
  Stage = 3;
}

int hasOtherThreadStarted() { return Stage; }

void waitForOtherThread() {
  Stage = 2;
  waitForStage(3);
}
}
