// A long tracked function skips those passes of the back end whose time grows with the square of
// its length.
//
// TARGETS: cuda
// DEFINE: %{flags} =
// DEFINE: %{around} = %cxx -O2 --cuda-device-only -S %s -o %t %{flags} \
// DEFINE:   -mllvm -filter-print-funcs=steps -mllvm -print-before=codegenprepare \
// DEFINE:   -mllvm -print-after=codegenprepare 2> %t.ir \
// DEFINE:   && sed '1,/Dump After/d' %t.ir > %t.after && grep -q 'define.*steps' %t.after \
// DEFINE:   && sed '1,/Dump Before/d; /Dump After/,$d' <(echo; cat %t.ir) > %t.before
// REDEFINE: %{flags} = -DSTEPS=4
// RUN: %{around} && not cmp -s %t.before %t.after
// REDEFINE: %{flags} = -DSTEPS=2000
// RUN: %{around} && cmp %t.before %t.after
//
// What ships is compiled like the original.
// REDEFINE: %{flags} = -DSTEPS=6000 --gputaint-mode=erase
// RUN: %{around} && not cmp -s %t.before %t.after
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
