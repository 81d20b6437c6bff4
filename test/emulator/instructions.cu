// Checks the results of PTX instructions against values that were worked out from the PTX ISA.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t
// RUN: env GPUTAINT_EMULATOR=optimize=0 %run %t
// RUN: env GPUTAINT_EMULATOR=optimize=1 %run %t
#include "values.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// NOLINTBEGIN(bugprone-macro-parentheses): asm takes a bare string.
#define PTX(text, a, b, c)                                                                         \
  [] {                                                                                             \
    unsigned result = 0;                                                                           \
    asm(text : "=r"(result) : "r"(unsigned(a)), "r"(unsigned(b)), "r"(unsigned(c)));               \
    return result;                                                                                 \
  }()
// NOLINTEND(bugprone-macro-parentheses)

__global__ void integers() {
  SAME(PTX("bfe.u32 %0, %1, %2, %3;", 0xabcd1234, 8, 12), 0xd12);
  SAME(PTX("bfe.s32 %0, %1, %2, %3;", 0xabcd1234, 8, 12), 0xfffffd12);
  SAME(PTX("bfe.s32 %0, %1, %2, %3;", 0x80000000, 28, 12), 0xfffffff8);
  SAME(PTX("bfi.b32 %0, %1, %2, %3, 4;", 0xff, 0x1000, 4), 0x10f0);
  SAME(PTX("bfind.s32 %0, %1;", -256, 0, 0), 7);
  SAME(PTX("bfind.shiftamt.u32 %0, %1;", 0, 0, 0), 0xffffffff);
  SAME(PTX("bmsk.clamp.b32 %0, %1, %2;", 28, 40, 0), 0xf0000000);
  SAME(PTX("shl.b32 %0, %1, %2;", 1, 32, 0), 0);
  SAME(PTX("shr.s32 %0, %1, %2;", -8, 99, 0), 0xffffffff);
  SAME(PTX("lop3.b32 %0, %1, %2, %3, 0xca;", 0xff00, 0x1234, 0xabcd), 0x12cd);
  SAME(PTX("prmt.b32 %0, %1, %2, %3;", 0x80012233, 0x44, 0xb410), 0xff442233);
  SAME(PTX("add.sat.s32 %0, %1, %2;", 0x7fffffff, 1, 0), 0x7fffffff);
  SAME(PTX("cvt.sat.u8.s32 %0, %1;", 300, 0, 0), 255);
  SAME(PTX("{.reg .u32 t; sub.cc.u32 t, %1, %2; subc.u32 %0, %3, 0;}", 1, 2, 9), 8);
  SAME(PTX("{.reg .u32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0;}", -1, 2, 2), 2);
  SAME(PTX("{.reg .pred p; mov.u32 %0, 0; again: add.u32 %0, %0, %1;"
           " setp.lt.u32 p, %0, %2; @p bra again;}",
           3, 10, 0),
       12);
  SAME(__funnelshift_lc(opaque(0x12345678U), 0xabcdef01, opaque(40U)), 0x12345678);
  SAME(__funnelshift_r(opaque(0x12345678U), 0xabcdef01, opaque(40U)), 0x01123456);
  SAME(unsigned(__mul24(opaque(0x1ffffff), 5)), 0xfffffffb);
  SAME(__umul64hi(opaque(~0ULL), 16), 15);
  SAME(__sad(opaque(-3), 4, 1), 8);
  SAME(__dp4a(opaque(0x01ff0203), 0x04030201, 10), 18);
  SAME(__vaddus4(opaque(0xf0100203U), 0x20100101), 0xff200304);
  SAME(__vsadu4(opaque(0x01020304U), 0x04030201), 8);
  // x86 would raise a signal for both.
  opaque(opaque(1) / opaque(0));
  opaque(opaque(INT_MIN) / opaque(-1));
}

__global__ void floats() {
  float third = opaque(1.0F) / 3, tiny = opaque(0x1p-30F);
  SAME(__float_as_uint(__fadd_ru(1, tiny)), 0x3f800001);
  SAME(__float_as_uint(__fsub_rd(1, tiny)), 0x3f7fffff);
  SAME(__float_as_uint(__fmaf_rz(third, 3, -tiny)), 0x3f800000);
  SAME(__float_as_uint(__fdiv_rd(opaque(1.0F), 3)), 0x3eaaaaaa);
  SAME(__double_as_longlong(__dsqrt_rd(opaque(2.0))), 0x3ff6a09e667f3bcc);
  SAME(__float_as_uint(__int2float_ru(opaque(0x1000001))), 0x4b800001);
  SAME(__float_as_uint(__double2float_rz(opaque(0.1))), 0x3dcccccc);
  SAME(__float2int_rn(opaque(2.5F)), 2);
  SAME(__float2uint_rd(opaque(-1.5F)), 0);
  SAME(int(opaque(1e20F)), INT_MAX);
  SAME(__float_as_uint(__saturatef(opaque(NAN))), 0);
  SAME(PTX("add.ftz.f32 %0, %1, %2;", 1, 1, 0), 0);
  SAME(__half_as_ushort(__float2half_rn(third)), 0x3555);
  SAME(__half_as_ushort(__float2half_ru(third)), 0x3556);
  SAME(__bfloat16_as_ushort(__float2bfloat16(third)), 0x3eab);
  __half2 pair = __floats2half2_rn(opaque(1.5F), -2);
  SAME(__half2int_rz(__hfma2(pair, pair, pair).x), 3);
  SAME(__half2int_rz(__hmax2(pair, __hneg2(pair)).y), 2);
  SAME(__hlt(pair.y, pair.x), 1);
  SAME(__bfloat162int_rn(__hmul(__float2bfloat16(opaque(3.0F)), __int2bfloat16_rn(opaque(-7)))),
       -21ULL);
}

__global__ void memory() {
  static __device__ uint4 cell;
  __shared__ unsigned word;
  asm volatile("st.global.v2.u32 [%0+8], {%1, 6};" ::"l"(&cell), "r"(5) : "memory");
  SAME(cell.z + (10 * cell.w), 65);
  auto offset = unsigned(__cvta_generic_to_shared(&word));
  asm volatile("st.shared.u32 [%0], 7; red.shared.inc.u32 [%0], 7;" ::"r"(offset) : "memory");
  SAME(word, 0);
  SAME(__isShared(opaque(&word)) + (2 * __isGlobal(opaque(&cell))) +
           (4 * __isLocal(opaque(&offset))),
       7);
  SAME(atomicCAS_block(&cell.z, 5, 9) + atomicDec(&cell.z, 100), 14);
  auto *half = reinterpret_cast<__half *>(&cell.x);
  atomicAdd(half, __float2half(1.5F));
  SAME(__half_as_ushort(*half), 0x3e00);
}

int main() {
  runTable("integers", integers);
  runTable("floats", floats);
  runTable("memory", memory);
  return finish();
}
