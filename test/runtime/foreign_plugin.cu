// A library that was built without gputaint is loaded while the program runs.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 -DPLUGIN --gputaint-mode=off -shared -fPIC %s -o %t.so
// RUN: %emulate -O1 -rdynamic %s -o %t && env PLUGIN=%t.so %t both
#include "portable.h"

extern "C" void pluginIsStarting();

#ifdef PLUGIN
__global__ void foreign_step(unsigned *value) { *value += 1; }
extern "C" const void *foreignKernel() { return reinterpret_cast<const void *>(foreign_step); }

/// This runs before the library registers its kernels, with the loader's lock held.
__attribute__((constructor(101))) static void start() { pluginIsStarting(); }
#else
#include "scenarios.h"

#include <dlfcn.h>
#include <thread>

__global__ void unused() {}

static std::atomic<bool> isStarting;
static useconds_t startTime;

void pluginIsStarting() {
  isStarting = true;
  usleep(startTime);
}

static void *loadPlugin() {
  const char *path = std::getenv("PLUGIN");
  void *plugin = path ? dlopen(path, RTLD_NOW) : nullptr;
  REQUIRE(plugin);
  return plugin;
}

// The loading thread holds the loader's lock and will need the runtime's. Meanwhile this thread
// makes calls for the first time and gets a finding, for both of which the runtime asks the loader.
SCENARIO(finding_while_a_library_starts, Expect().exits(66).says("gputaint: leak-to-host")) {
  unsigned *key = newKey();
  startTime = 300000;
  std::thread loader(loadPlugin);
  while (!isStarting)
    usleep(1000);
  REQUIRE(fetch(key) == kKey);
  MUST(GPU(Free)(key));
  loader.join();
}

#ifndef __HIP__
extern "C" {
cudaError_t __cudaGetKernel(cudaKernel_t *, const void *);
cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t);
}

/// Launches the library's kernel by its handle, both as nvcc 13 does and as a program can.
static void launchByHandle() {
  const void *stub = reinterpret_cast<const void *(*)()>(dlsym(loadPlugin(), "foreignKernel"))();
  newKey();
  unsigned *counter = filled(0);
  void *arguments[] = {static_cast<void *>(&counter)};
  cudaKernel_t handle;
  MUST(__cudaGetKernel(&handle, stub));
  MUST(__cudaLaunchKernel(handle, 1, 1, arguments, 0, nullptr));
  MUST(cudaGetKernel(&handle, stub));
  MUST(cudaLaunchKernel(static_cast<const void *>(handle), 1, 1, arguments, 0, nullptr));
  REQUIRE(fetch(counter) == 2);
}

SCENARIO(handle_is_reported_by_name, Expect().says("gputaint: untracked: .*foreign_step")) {
  launchByHandle();
}

SCENARIO(handle_can_be_summarised, Expect()) {
  MUST(gputaint_summarize("foreign_step"));
  launchByHandle();
}
#endif

int main(int argc, char **argv) { return runScenarios(argc, argv); }
#endif
