// Runs the kernels of generate.py for check.py. Each kernel runs with several values of the
// secrets, called variants. For each run this writes the output, the output's taint, and a trace of
// the addresses that each thread stored to. The trace is filled in only in the build with
// -DTRACE_STORES.

#ifndef GPUTAINT_TEST_RANDOM_HARNESS_H
#define GPUTAINT_TEST_RANDOM_HARNESS_H

#include "../portable.h"

#include <gputaint.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using V4 = u32 __attribute__((ext_vector_type(4)));
using H4 = u16 __attribute__((ext_vector_type(4)));

// check.py has the same numbers.
constexpr u32 Blocks = 3, Threads = 12, Variants = 6;
constexpr u32 SlotBytes = 32, ThreadBytes = 256, InputBytes = 512;
constexpr u32 BlockBytes = (Threads + 1) * ThreadBytes;
constexpr u32 OutputBytes = (Blocks * BlockBytes) + SlotBytes;

struct Small {
  u8 A;
  u32 B;
  u16 C;
};
struct Large {
  u32 Cell[20];
};

__constant__ __align__(16) u8 Constants[2 * SlotBytes];
__device__ __align__(16) u8 Variable[Blocks * Threads * SlotBytes];
__device__ u64 Trace[Blocks * Threads];

/// Adds an address to the thread's trace, and returns it. Every generated store uses this.
template <typename T> __device__ __forceinline__ T *stored(T *Address) {
#ifdef TRACE_STORES
  u64 &Own = Trace[(blockIdx.x * Threads) + threadIdx.x];
  constexpr u64 Prime = 1099511628211ULL;
  Own = (((Own * Prime) + reinterpret_cast<u64>(Address)) * Prime) + sizeof(T);
#endif
  return Address;
}

/// Returns the bits of X, or 1 for any NaN, whose payload may depend on the order of operands.
__device__ __forceinline__ u32 bitsOf(float X) { return X == X ? __float_as_uint(X) : 1; }

#ifdef __HIP__
__device__ inline u32 shuffled(u32 X, u32 Lane) { return __shfl(X, int(Lane)); }
__device__ inline u32 votes(bool Holds) { return __ballot(Holds); }
__device__ inline u32 addWithCarry(u32 A, u32 B, u32 C) { return C + (A + B < A); }
__device__ inline u32 guardedMove(u32 A, u32 B, u32 C) { return u8(A) < 99 ? B : C; }
__device__ inline u32 swapHalves(u32 A, u32 B, u32 /*C*/) { return A >> 16 | B << 16; }
__device__ inline u32 dotOfBytes(u32 A, u32 B, u32 C) {
  return __builtin_amdgcn_udot4(A, B, C, false);
}
__device__ inline u32 loadInAssembly(const u32 *From) { return *From; }
__device__ inline void storeInAssembly(u16 *To, u16 X) { *To = X; }
#else
__device__ inline u32 shuffled(u32 X, u32 Lane) { return __shfl_sync(0xfff, X, int(Lane)); }
__device__ inline u32 votes(bool Holds) { return __ballot_sync(0xfff, Holds); }
__device__ inline u32 dotOfBytes(u32 A, u32 B, u32 C) { return __dp4a(A, B, C); }

__device__ inline u32 addWithCarry(u32 A, u32 B, u32 C) {
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(A) : "r"(B));
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(C));
  return C;
}

// Moves B to C under a predicate, in inline PTX. The shuffle changes no value, but makes the pass
// track the statement's instructions one by one.
__device__ inline u32 guardedMove(u32 A, u32 B, u32 C) {
  asm volatile("{.reg .pred p; .reg .u32 own; mov.u32 own, %%lanemask_eq; setp.lt.u32 p, %1, 99;"
               "@p mov.u32 %0, %2; shfl.sync.bfly.b32 %0, %0, 0, 31, own;}"
               : "+r"(C)
               : "r"(u32(u8(A))), "r"(B));
  return C;
}

__device__ inline u32 swapHalves(u32 A, u32 B, u32 C) {
  asm("{.reg .b16 a, b, c, d; mov.b32 {a, b}, %1; mov.b32 {c, d}, %2; mov.b32 %0, {b, c};}"
      : "=r"(C)
      : "r"(A), "r"(B));
  return C;
}

__device__ inline u32 loadInAssembly(const u32 *From) {
  u32 X = 0;
  asm volatile("ld.u32 %0, [%1];" : "=r"(X) : "l"(From) : "memory");
  return X;
}

__device__ inline void storeInAssembly(u16 *To, u16 X) {
  asm volatile("st.u16 [%0], %1;" ::"l"(To), "h"(X) : "memory");
}
#endif

using Kernel = void (*)(const u8 *In, u8 *Out, u32 Argument);

struct Case {
  Kernel Run;
  u32 Seed;
};

inline void must(int Error) {
  if (Error != 0) {
    fprintf(stderr, "error %d\n", Error);
    exit(1);
  }
}

inline u32 next(u64 &State) {
  State = (State * 6364136223846793005ULL) + 1442695040888963407ULL;
  return State >> 33;
}

/// With -DTHREE_SECRETS the secret bytes have three names, and a variant changes only those of the
/// secret whose number is the variant's modulo 3. They get their labels in this order.
#ifdef THREE_SECRETS
constexpr u32 Secrets = 3;
#else
constexpr u32 Secrets = 1;
#endif
constexpr const char *SecretNames[] = {"secret", "second secret", "third secret"};

/// Fills the input. The first variants change every byte of a secret, and later ones only a few.
inline void makeInput(u32 Seed, u32 Variant, u8 *Bytes, u32 Size) {
  u64 Public = Seed, Secret = (Seed * Variants) + Variant;
  gputaint_declassify(Bytes, Size);
  u32 Rarity = 4 << (Seed % 4);
  for (u32 I = 0; I < Size; ++I) {
    Bytes[I] = next(Public) % 3 ? next(Public) : next(Public) % 3;
    if (next(Public) % Rarity != 0)
      continue;
    u32 Owner = (I * 2654435761U >> 16) % Secrets, Round = (Variant + Secrets - 1) / Secrets;
    if (Variant != 0 && Owner == Variant % Secrets && next(Secret) % (Round * Round) == 0)
      Bytes[I] ^= Variant % 2 ? next(Secret) : 1 << (next(Secret) % 8);
    gputaint_mark(Bytes + I, 1, SecretNames[Owner]);
  }
}

template <size_t Count> int runCases(const Case (&Cases)[Count]) {
  static u8 Input[InputBytes + sizeof Constants], Output[OutputBytes], Taint[OutputBytes],
      Zeros[sizeof Variable];
#ifndef __HIP__
  // Some kernels are recursive, and their unoptimised frames outgrow CUDA's default stack.
  must(cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10));
#endif
  u8 *In = nullptr, *Out = nullptr;
  must(GPU(Malloc)(&In, InputBytes));
  must(GPU(Malloc)(&Out, OutputBytes));
  gputaint_allow(Output, OutputBytes);
  for (u32 Owner = 0; Owner < Secrets; ++Owner)
    gputaint_mark(Input, 1, SecretNames[Owner]);
  for (const Case &C : Cases)
    for (u32 Variant = 0; Variant < Variants; ++Variant) {
      makeInput(C.Seed, Variant, Input, sizeof Input);
      must(GPU(Memcpy)(In, Input, InputBytes, GPU(MemcpyHostToDevice)));
      must(GPU(MemcpyToSymbol)(Constants, Input + InputBytes, sizeof Constants));
      must(GPU(MemcpyToSymbol)(Variable, Zeros, sizeof Variable));
      must(GPU(MemcpyToSymbol)(Trace, Zeros, sizeof Trace));
      must(GPU(Memset)(Out, 0, OutputBytes));
      C.Run<<<Blocks, Threads, Threads * SlotBytes>>>(In, Out, C.Seed);
      must(GPU(GetLastError)());
      must(GPU(Memcpy)(Output, Out, OutputBytes, GPU(MemcpyDeviceToHost)));
      gputaint_query(Out, OutputBytes, Taint);
      u64 Traced[Blocks * Threads];
      must(GPU(MemcpyFromSymbol)(Traced, Trace, sizeof Trace));
      fwrite(Output, OutputBytes, 1, stdout);
      fwrite(Taint, OutputBytes, 1, stdout);
      fwrite(Traced, sizeof Traced, 1, stdout);
    }
  return 0;
}

#endif
