// Taint follows inline PTX that reaches beyond its operands: into memory, to other lanes, through
// the carry flag, or by copies.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %exits 1 %t | grep VALUE > %t.values
// RUN: %emulate -O0 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t > %t.0
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t > %t.2
// RUN: grep VALUE %t.0 | diff - %t.values && grep VALUE %t.2 | diff - %t.values
// RUN: %cxx -O2 -Rpass-missed=gputaint %s -o %t 2>&1 | count 0
// RUN: gputaint verify %t
//
// The instructions themselves are still there.
// RUN: %cxx -O2 --offload-device-only -S %s -o - | FileCheck %s
// CHECK: ld.global.cs.v2.u32
// CHECK: ld.global.nc.s8
// CHECK: st.global.wt.v2.u16
// CHECK: atom.global.cas.b32
// CHECK: cp.async.cg.shared.global
#include "check.h"

#include <cuda_fp16.h>
#include <cuda_fp8.h>

#define SHARED(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))

// With no memory clobber, as in the toolkit's headers.
KERNEL(loads) {
  asm("ld.global.cs.v2.u32 {%1, %0}, [%2 + 8];" : "=r"(out[0]), "=r"(out[1]) : "l"(in));
  asm("ld.global.nc.u8 %0, [%1 + %2];" : "=r"(out[2]) : "l"(in), "n"(9));
  asm("ld.global.nc.s8 %0, [%1 + 9];" : "=r"(out[3]) : "l"(in));
}

KERNEL(stores) {
  unsigned short low = in[0], other = in[1];
  asm volatile("st.global.wt.v2.u16 [%0], {%1, %2};" ::"l"(out), "h"(other), "h"(low));
  asm volatile(
      "{.reg .pred p; setp.eq.u32 p, %2, 1; @p st.u8 [%0 + 4], %1; @!p st.u8 [%0 + 8], %1;}" ::"l"(
          out),
      "r"(in[0]), "r"(blockDim.x));
}

KERNEL(atomics) {
  unsigned old;
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(out), "r"(in[0]));
  asm volatile("atom.global.cas.b32 %0, [%1], 3, 4;" : "=r"(old) : "l"(out) : "memory");
  out[1] = old;
  asm volatile("atom.global.exch.b32 %0, [%1], 5;" : "=r"(out[3]) : "l"(out + 2) : "memory");
  atomicAdd(reinterpret_cast<__half2 *>(out + 4), __half2(__uint2half_rn(in[0]), __half()));
}

KERNEL(shared_by_offset) {
  __shared__ unsigned tile[32];
  asm volatile("st.shared.u32 [%0], %1;" ::SHARED(tile + tid()), "r"(in[tid()]) : "memory");
  __syncthreads();
  out[tid()] = tile[31 - tid()];
}

KERNEL(guarded_shuffle) {
  asm volatile("{.reg .u32 r; .reg .pred p; shfl.sync.up.b32 r|p, %1, 1, 0, -1;"
               " @!p mov.u32 r, 9; mov.u32 %0, r;}"
               : "=r"(out[tid()])
               : "r"(in[tid()]));
}

KERNEL(ballot) {
  asm volatile("{.reg .pred p; setp.gt.u32 p, %1, 99; vote.sync.ballot.b32 %0, p, %2;}"
               : "=r"(out[tid()])
               : "r"(in[tid()]), "r"(tid() < 16 ? 0xffff : 0xffff0000));
}

// The secret is in the middle word, so the lowest stays clean.
KERNEL(carry_chain) {
  asm volatile("add.cc.u32 %0, %1, -1;" : "=r"(out[0]) : "r"(in[0]));
  asm volatile("addc.cc.u32 %0, %1, -5;" : "=r"(out[1]) : "r"(in[1]));
  asm volatile("addc.u32 %0, %1, 0;" : "=r"(out[2]) : "r"(in[2]));
  asm volatile("sub.cc.u32 %0, %1, 9;" : "=r"(out[3]) : "r"(in[0]));
  asm volatile("subc.u32 %0, %1, 0;" : "=r"(out[4]) : "r"(in[2]));
}

KERNEL(loop) {
  asm("{.reg .u32 n, v; .reg .u64 at; .reg .pred more; mov.u32 n, 0; mov.u32 %0, 0; mov.u64 at, %1;"
      "next%=: ld.u32 v, [at]; add.u32 %0, %0, v; add.u64 at, at, 4; add.u32 n, n, 1;"
      "setp.lt.u32 more, n, 3; @more bra next%=;}"
      : "=&r"(out[tid()])
      : "l"(in + tid()));
}

KERNEL(partial_copy) {
  __shared__ __align__(16) unsigned tile[4];
  tile[3] = in[0];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::SHARED(tile), "l"(in), "r"(7));
  asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
  for (int i = 0; i < 4; ++i)
    out[i] = tile[i];
}

KERNEL(bulk_copies) {
  __shared__ __align__(128) unsigned tile[64];
  __shared__ uint64_t barrier;
  if (tid() == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::SHARED(&barrier) : "memory");
  __syncthreads();
  if (tid() == 31)
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 256;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], "
                 "256, [%2];" ::SHARED(tile),
                 "l"(in), SHARED(&barrier)
                 : "memory");
  asm volatile("{.reg .pred done; wait%=: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;"
               "@!done bra wait%=;}" ::SHARED(&barrier)
               : "memory");
  if (tid() == 0)
    asm volatile("fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(out + 4),
                 SHARED(tile)
                 : "memory");
}

KERNEL(fp8) {
  out[tid()] = unsigned(float(__nv_fp8_e4m3(float(in[tid()]))));
  out[2 + tid()] = __nv_fp8_e5m2(float(in[2 + tid()])).__x;
}

int main() {
  CASE(loads, 1, 1, bytes(9, 10), bytes(5, 6), bytes(8, 9), word(3));
  CASE(stores, 1, 1, bytes(0, 1), bytes(2, 3), bytes(4, 5));
  CASE(atomics, 1, 1, word(0), words(0, 2), word(4));
  CASE(shared_by_offset, 1, 32, word(3), word(28));
  CASE(guarded_shuffle, 1, 32, words(0, 1), word(1));
  CASE(ballot, 1, 32, word(20), words(16, 32));
  CASE(carry_chain, 1, 1, word(1), words(1, 3));
  CASE(loop, 1, 8, word(4), words(2, 5));
  CASE(partial_copy, 1, 1, words(0, 4), bytes(0, 7));
  CASE(bulk_copies, 1, 32, bytes(5, 40), bytes(21, 56));
  CASE(fp8, 1, 2, word(1), word(1));
  return finish();
}
