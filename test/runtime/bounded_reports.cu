// The cost of a report grows no faster than the program's work: one symbolizer serves the whole
// run, and long lists are shortened. bench/growth.py measures the times.
//
// TARGETS: cuda
// RUN: %emulate -O1 %s -o %t
// DEFINE: %{report} = env GPUTAINT_OPTIONS=report=%t.json
//
// This symbolizer adds a line to a file each time it is started.
// RUN: echo '#!/bin/sh' > %t.sh && chmod +x %t.sh && rm -f %t.starts
// RUN: echo "echo >> %t.starts; exec $(command -v llvm-symbolizer)" '"$@"' >> %t.sh
// RUN: %{report} GPUTAINT_SYMBOLIZER=%t.sh \
// RUN:   %exits 66 %t stacks | grep 'walk.*bounded_reports.cu:[0-9]'
// RUN: test "$(wc -l < %t.starts)" -eq 1
//
// RUN: %{report} %exits 0 %t stripes && %python %S/Inputs/summarised_ranges.py %t.json
//
// RUN: %{report} %exits 66 %t chain > %t.out && test "$(wc -l < %t.out)" -lt 50
// RUN: gputaint report %t.json > %t.out && test "$(wc -l < %t.out)" -lt 50
// RUN: grep 'route: "key"' %t.out
//
// RUN: %exits 66 %t names > %t.out && grep -m1 route: %t.out | grep '"request 299"'
//
// A store in one of gputaint's own headers is given the place of its caller.
// RUN: %exits 66 %t header | FileCheck %s --implicit-check-not=nvcc_compat.h
#include "check.h"

#include <string>

KERNEL(copy) { *out = *in; }
// CHECK: stored by store_streaming() at {{.*}}bounded_reports.cu:[[@LINE+1]]
KERNEL(store_streaming) { __stcs(out, *in); }
KERNEL(stripes) { out[tid()] = *in & 0x00ff00ff; }

static unsigned *key, host;

static unsigned *allocate(size_t size) {
  unsigned *memory;
  MUST(cudaMalloc(&memory, size));
  return memory;
}

static void leak(const unsigned *from) { MUST(cudaMemcpy(&host, from, 4, cudaMemcpyDeviceToHost)); }

/// Allocates and leaks with a call stack that is different for each path.
__attribute__((noinline)) void walk(int path, int depth) {
  static volatile int turn;
  if (depth == 0) {
    unsigned *twin = allocate(4);
    MUST(cudaMemcpy(twin, key, 4, cudaMemcpyDeviceToDevice));
    leak(twin);
  } else if (path & 1) {
    walk(path >> 1, depth - 1);
    turn = turn + 1;
  } else {
    turn = 2;
    walk(path >> 1, depth - 1);
    asm volatile("");
  }
}

int main(int /*argc*/, char **argv) {
  const std::string which = argv[1];
  key = allocate(4);
  MUST(gputaint_mark(key, 4, "key"));
  if (which == "stacks") {
    for (int path = 0; path < 16; ++path)
      walk(path, 4);
  } else if (which == "stripes") {
    // Each word has two ranges, so the first buffer has just as many as a report lists.
    for (int blocks : {32, 320})
      stripes<<<blocks, 64>>>(key, allocate(blocks * 256));
  } else if (which == "chain") {
    for (int step = 0; step < 300; ++step) {
      unsigned *next = allocate(4);
      copy<<<1, 1>>>(key, next);
      MUST(cudaFree(key));
      key = next;
    }
    leak(key);
  } else if (which == "names") {
    for (int request = 0; request < 300; ++request) {
      MUST(gputaint_mark(&host, 4, ("request " + std::to_string(request)).c_str()));
      MUST(cudaMemcpy(key, &host, 4, cudaMemcpyHostToDevice));
    }
    leak(key);
  } else {
    unsigned *out = allocate(4);
    store_streaming<<<1, 1>>>(key, out);
    leak(out);
  }
}
