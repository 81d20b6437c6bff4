// A kernel that cannot be wiped in full gets a diagnostic that names the cause. In mode erase that
// is an error, unless it is accepted. Such a kernel never passes `gputaint verify`.
//
// TARGETS: cuda
// DEFINE: %{build} = gputaint-clang++ -O2 --offload-arch=sm_90a %s -o %t
// DEFINE: %{case} =
// DEFINE: %{check} = \
// DEFINE:   %exits 1 %{build} -D%{case} --gputaint-mode=erase | FileCheck %s --check-prefix=%{case} -DLEVEL=error && \
// DEFINE:   %exits 0 %{build} -D%{case} --gputaint-mode=erase --gputaint-incomplete=accept \
// DEFINE:     | FileCheck %s --check-prefix=%{case} -DLEVEL=warning && \
// DEFINE:   %exits 1 gputaint verify %t
//
// REDEFINE: %{case} = RECURSION
// RUN: %{check}
// RUN: %exits 0 %{build} -DRECURSION | FileCheck %s --check-prefix=RECURSION -DLEVEL=warning
// RECURSION: [[LEVEL]]: gputaint: kernel 'kernel(int*)' cannot be erased in full: recursion
// REDEFINE: %{case} = ALLOCA
// RUN: %{check}
// ALLOCA: [[LEVEL]]: gputaint: kernel 'kernel(int*)' cannot be erased in full: a dynamic alloca
// REDEFINE: %{case} = SETMAXNREG
// RUN: %{check}
// SETMAXNREG: [[LEVEL]]: gputaint: kernel 'kernel(int*)' cannot be erased in full: setmaxnreg
// REDEFINE: %{case} = PTX
// REDEFINE: %{build} = gputaint-clang++ -O2 --cuda-include-ptx=all %s -o %t
// RUN: %{check}
// PTX: gputaint: [[LEVEL]]: incomplete erasure: kernel 'kernel(int*)' is also embedded as PTX
//
// The verifier finds these by itself, in code that the pass never saw.
// RUN: %{build} --gputaint-mode=off -DRECURSION && %exits 1 gputaint verify %t | FileCheck %s --check-prefix=STACK
// RUN: %{build} --gputaint-mode=off -DALLOCA && %exits 1 gputaint verify %t | FileCheck %s --check-prefix=STACK
// STACK: stack not erased its size is not known

#ifdef RECURSION
__device__ __attribute__((noinline)) int descend(const int *data, int depth) {
  return depth == 0 ? 1 : descend(data, depth - 1) / data[depth];
}
#endif

__global__ void __launch_bounds__(384, 1) kernel(int *data) {
#ifdef RECURSION
  data[0] = descend(data, data[1]);
#elif defined(ALLOCA)
  volatile auto *array = static_cast<int *>(__builtin_alloca(data[0]));
  array[data[1]] = 1;
  data[0] = array[data[2]];
#elif defined(SETMAXNREG)
  asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
#endif
  data[threadIdx.x] += 1;
}

int main() {}
