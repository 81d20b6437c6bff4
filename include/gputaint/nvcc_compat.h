/* Declares what nvcc provides and clang 22 does not, so that code which was
   written for nvcc compiles unchanged. The compiler drivers include this file
   before the program's source. Every function here is a template, so a
   program's own overload wins over it. Each part can go once clang's own CUDA
   headers provide it. */

#ifndef GPUTAINT_NVCC_COMPAT_H
#define GPUTAINT_NVCC_COMPAT_H
#if defined(__CUDA__) && defined(__CUDA_RUNTIME_H__)
#pragma clang system_header

/* nvcc includes these in every file. */
#include <math.h>
#include <new>
#include <time.h>

/* A program may include the toolkit's sm_*.h headers, which has no effect under
   nvcc, because nvcc has already included them. Clang defines the same
   functions in its own headers, and the two would clash. Defining the include
   guards makes the toolkit's headers empty here too. */
#define __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_20_INTRINSICS_H__
#define __SM_30_INTRINSICS_H__
#define __SM_32_ATOMIC_FUNCTIONS_H__
#define __SM_32_INTRINSICS_H__
#define __SM_60_ATOMIC_FUNCTIONS_H__
#define __SM_61_INTRINSICS_H__

/* If __CUDACC_EXTENDED_LAMBDA__ were defined from the start, cuda_runtime.h
   would include these headers before clang has declared the device's malloc,
   and `new` would not work in kernels. So gputaint-nvcc defines a macro of its
   own, and nvcc's is defined only now. */
#ifdef GPUTAINT_EXTENDED_LAMBDA
#define __CUDACC_EXTENDED_LAMBDA__ 1
#include <functional>
#include <utility>
#endif

/* Clang ignores __managed__ in CUDA, and would silently give the host a
   separate copy of the variable. The plugin therefore refuses each use that
   would reach that copy. It recognises such a variable by `used`, because clang
   drops a `device` attribute that follows __device__. */
#undef __managed__
#define __managed__ __attribute__((device, used))

/* This hint changes no result. */
#undef __inline_hint__
#define __inline_hint__

#if __cplusplus >= 201103L
#include <type_traits>

template <typename A, typename B>
using __gputaint_number =
    typename std::enable_if<std::is_arithmetic<decltype(+A())>::value &&
                                std::is_scalar<A>::value &&
                                std::is_scalar<B>::value,
                            decltype(+A() + +B())>::type;

template <typename A, typename B>
__host__ __gputaint_number<A, B> min(A a, B b) {
  __gputaint_number<A, B> x = a, y = b;
  return y < x || x != x ? y : x;
}

template <typename A, typename B>
__host__ __gputaint_number<A, B> max(A a, B b) {
  __gputaint_number<A, B> x = a, y = b;
  return y > x || x != x ? y : x;
}

#define GPUTAINT_MIN_AND_MAX(prefix, Type)                                     \
  template <typename = void> __host__ Type prefix##min(Type a, Type b) {       \
    return b < a ? b : a;                                                      \
  }                                                                            \
  template <typename = void> __host__ Type prefix##max(Type a, Type b) {       \
    return b > a ? b : a;                                                      \
  }

GPUTAINT_MIN_AND_MAX(u, unsigned)
GPUTAINT_MIN_AND_MAX(ll, long long)
GPUTAINT_MIN_AND_MAX(ull, unsigned long long)
#undef GPUTAINT_MIN_AND_MAX

template <typename = void> __device__ float __tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

#define GPUTAINT_PUT(size, suffix, value, ...)                                 \
  if (sizeof(T) == (size))                                                     \
  asm volatile("st.global." suffix " [%0], " value ";" ::"l"(to), __VA_ARGS__  \
               : "memory")

#define GPUTAINT_STORE(hint)                                                   \
  template <typename T>                                                        \
  __device__ void __st##hint(T *to,                                            \
                             typename std::common_type<T>::type value) {       \
    unsigned long long bits[2] = {};                                           \
    __builtin_memcpy(bits, &value, sizeof value);                              \
    static_assert(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0,       \
                  "no store has this size");                                   \
    GPUTAINT_PUT(1, #hint ".b8", "%1", "h"(short(bits[0])));                   \
    GPUTAINT_PUT(2, #hint ".b16", "%1", "h"(short(bits[0])));                  \
    GPUTAINT_PUT(4, #hint ".b32", "%1", "r"(int(bits[0])));                    \
    GPUTAINT_PUT(8, #hint ".b64", "%1", "l"(bits[0]));                         \
    GPUTAINT_PUT(16, #hint ".v2.b64", "{%1, %2}", "l"(bits[0]), "l"(bits[1])); \
  }

GPUTAINT_STORE(cs)
GPUTAINT_STORE(cg)
GPUTAINT_STORE(wb)
GPUTAINT_STORE(wt)
#undef GPUTAINT_STORE
#undef GPUTAINT_PUT

/* The cache hints of these two loads cannot change the value that is read, so
   plain loads will do. */
template <typename T> __device__ T __ldca(const T *from) { return *from; }
template <typename T> __device__ T __ldlu(const T *from) { return *from; }

#endif
#endif
#endif
