// A long tracked function skips the back end's quadratic passes. One of them names the
// addresses that it sinks.
//
// TARGETS: cuda
// DEFINE: %{build} = %cxx -O2 --cuda-device-only -S %s -o %t -fno-discard-value-names \
// DEFINE:   -mllvm -print-after=codegenprepare -mllvm -filter-print-funcs=steps
// RUN: %{build} -DSTEPS=4 2>&1 | grep -c sunkaddr
// RUN: not grep __gputaint_busy %t
// RUN: %{build} -DSTEPS=2000 2> %t.ir
// RUN: grep 'define.*steps' %t.ir && not grep sunkaddr %t.ir
// RUN: grep __gputaint_busy %t
//
// What ships is compiled like the original.
// RUN: %{build} -DSTEPS=6000 --gputaint-mode=erase 2>&1 | grep -c sunkaddr
#ifndef STEPS
#define STEPS 1
#endif

extern "C" __global__ void steps(volatile unsigned *data) {
  unsigned sum = data[1];
#pragma unroll
  for (unsigned step = 0; step < STEPS; ++step)
    sum = sum * sum + data[step + 2];
  if (sum)
    data[1] = sum;
}
