// A later kernel finds a pattern in shared and local memory without erasure,
// and not with it, however the threads left.
//
// RUN: %emulate -O2 --gputaint-mode=track %s -o %t && %exits 66 %t | FileCheck %s --check-prefix=FOUND
// RUN: %emulate -O2 %s -o %t && %run %t | FileCheck %s --check-prefix=GONE
// RUN: %run %t public | FileCheck %s --check-prefix=PUBLIC
// RUN: env GPUTAINT_EMULATOR=seed=3 %run %t | FileCheck %s --check-prefix=GONE
// RUN: %emulate -O0 %s -o %t && %run %t | FileCheck %s --check-prefix=GONE
// RUN: %emulate -O3 --gputaint-mode=erase %s -o %t && %run %t | FileCheck %s --check-prefix=GONE
// RUN: %if nvdisasm && cuda %{ %cxx -O3 --gputaint-mode=erase %s -o %t && %run gputaint-machine %t | FileCheck %s --check-prefix=GONE %}
// FOUND-NOT: {{none left|result wrong}}
// FOUND: written_parameter: some left, result right
// GONE-NOT: {{some left|result wrong}}
// GONE: written_parameter: none left, result right
//
// Tracking shows that shared memory which held no secret needs no wipe.
// PUBLIC: odd_sizes: some left
// PUBLIC: never_read: none left
// PUBLIC: dynamic: some left
#include "check.h"

constexpr unsigned char kPattern = 0xd7;
__device__ unsigned char pattern = kPattern;
constexpr unsigned kThreads = 70, kBlocks = 5, kFull = kMostStaticShared;

__device__ __attribute__((noinline)) void fill(volatile unsigned char *to, unsigned size,
                                               unsigned first, unsigned step) {
  for (unsigned i = first; i < size; i += step)
    to[i] = pattern;
}

__device__ __attribute__((noinline)) unsigned count(const volatile unsigned char *in,
                                                    unsigned size) {
  unsigned found = 0;
  for (unsigned i = 0; i < size; ++i)
    found += in[i] == kPattern;
  return found;
}

/// Counts the threads that read back all \p size bytes: no wipe came too soon.
__device__ void fillAndRead(unsigned char *memory, unsigned size, unsigned threads,
                            unsigned *right) {
  fill(memory, size, threadIdx.x, threads);
  __syncthreads();
  if (count(memory + size - 7, 7) == 7)
    atomicAdd(right, 1);
}

__global__ void odd_sizes(unsigned *right) {
  __shared__ unsigned char first[13], second[301];
  fill(first, sizeof first, threadIdx.x, kThreads);
  fillAndRead(second, sizeof second, kThreads, right);
}

__global__ void early_return(unsigned *right) {
  __shared__ unsigned char tile[100];
  if (threadIdx.x >= 5) {
    atomicAdd(right, 1);
    return;
  }
  fillAndRead(tile, sizeof tile, 5, right);
}

#ifndef __HIP__ // AMD has no exit for one thread, and the emulator runs none of its assembly.
__device__ __attribute__((noinline)) void leave() { asm volatile("exit;"); }
__global__ void exit_in_callee(unsigned *right) {
  __shared__ unsigned char tile[100];
  fillAndRead(tile, sizeof tile, kThreads, right);
  leave();
}

__global__ void exit_in_assembly(unsigned *right) {
  __shared__ unsigned char tile[100];
  fillAndRead(tile, sizeof tile, kThreads, right);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 3; @p exit; }" ::"r"(threadIdx.x));
  atomicAdd(right, threadIdx.x - 3);
}

// Neither of these two arrays has a shadow that shows the secret.
__global__ void untracked_store(unsigned *right) {
  __shared__ unsigned char tile[kThreads];
  asm volatile("st.u8 [%0], %1;" ::"l"(tile + threadIdx.x), "r"(unsigned(pattern)) : "memory");
  atomicAdd(right, 1);
}

#endif

// The whole block can wipe after the first, but not after the second.
__global__ void in_lockstep(unsigned *right) {
  __shared__ unsigned char tile[kThreads];
  tile[threadIdx.x] = pattern;
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(right, count(tile, kThreads));
}

__global__ void late_barrier(unsigned *right) {
  __shared__ unsigned char tile[kThreads];
  tile[threadIdx.x] = pattern;
  __syncthreads();
  if (threadIdx.x < 64)
    return;
  __syncthreads();
  __syncthreads();
  if (threadIdx.x == 64)
    atomicAdd(right, count(tile, kThreads));
}

__global__ void never_read(unsigned *right) {
  __shared__ volatile unsigned char tile[kThreads];
  tile[threadIdx.x] = pattern;
  atomicAdd(right, 1);
}

__global__ void dynamic(unsigned *right) {
  extern __shared__ unsigned char staged[];
  fillAndRead(staged, 1001, kThreads, right);
}

__global__ void full(unsigned *right) {
  __shared__ unsigned char all[kFull];
  fillAndRead(all, kFull, kThreads, right);
}

__device__ __attribute__((noinline)) bool useArray() {
  unsigned char array[77];
  fill(array, sizeof array, 0, 1);
  return count(array, sizeof array) == sizeof array;
}
__global__ void array_in_callee(unsigned *right) { atomicAdd(right, useArray()); }

struct Parameter {
  unsigned char bytes[200];
};
__global__ void written_parameter(unsigned *right, Parameter p) {
  fill(p.bytes, sizeof p, 0, 1);
  atomicAdd(right, count(p.bytes, sizeof p) == sizeof p);
}

__device__ __attribute__((noinline)) bool takeByValue(Parameter copy) {
  return count(copy.bytes, sizeof copy) == sizeof copy;
}
__global__ void copied_argument(unsigned *right) {
  Parameter original;
  fill(original.bytes, sizeof original, 0, 1);
  atomicAdd(right, takeByValue(original));
}

/// A stack also holds addresses, in which any single byte can turn up.
__device__ unsigned countRuns(const unsigned char *in, unsigned size) {
  unsigned found = 0;
  for (unsigned i = 0; i + 3 <= size; ++i)
    found += count(in + i, 3) == 3;
  return found;
}

/// Leaves all that it has looked at zeroed, so that each case stands alone.
__global__ void scan(unsigned *found) {
  extern __shared__ unsigned char shared[];
  unsigned char local[1024];
  unsigned total = countRuns(local, sizeof local) + (threadIdx.x == 0 ? count(shared, kFull) : 0);
  for (unsigned i = 0; i < kFull; ++i) {
    if (i < sizeof local)
      static_cast<volatile unsigned char *>(local)[i] = 0;
    else if (threadIdx.x != 0)
      break;
    if (threadIdx.x == 0)
      shared[i] = 0;
  }
  atomicAdd(found, total);
}

template <typename... Extra>
void check(const char *name, void (*kernel)(unsigned *, Extra...), unsigned dynamicBytes = 0) {
  Buffers b({});

  kernel<<<kBlocks, kThreads, dynamicBytes>>>(b.out, Extra()...);
  scan<<<processorCount(), kThreads, kFull>>>(b.out + 1);
  MUST(GPU(GetLastError)());
  unsigned counts[2];
  gputaint_allow(counts, sizeof counts);
  MUST(GPU(Memcpy)(counts, b.out, sizeof counts, GPU(MemcpyDeviceToHost)));
  std::printf("%s: %s left, result %s\n", name, counts[1] ? "some" : "none",
              counts[0] == kBlocks * kThreads ? "right" : "wrong");
}

int main(int argc, char ** /*argv*/) {
  void *address = nullptr;
  MUST(GPU(GetSymbolAddress)(&address, pattern));
  // Without any secret, the kernels would not be tracked at all.
  Buffers other({word(0)});
  if (argc == 1)
    gputaint_mark(address, 1, "pattern");
  check("odd_sizes", odd_sizes);
  check("early_return", early_return);
#ifndef __HIP__
  check("untracked_store", untracked_store);
  check("exit_in_callee", exit_in_callee);
  check("exit_in_assembly", exit_in_assembly);
#endif
  check("in_lockstep", in_lockstep);
  check("late_barrier", late_barrier);
  check("never_read", never_read);
  check("dynamic", dynamic, 1001);
  check("full", full);
  check("array_in_callee", array_in_callee);
  check("copied_argument", copied_argument);
  check("written_parameter", written_parameter);
}
