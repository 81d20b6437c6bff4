/* What nvcc declares and clang 22 does not. The driver includes this first.
   All are templates, so a program's own overloads win. */

#ifndef GPUTAINT_NVCC_COMPAT_H
#define GPUTAINT_NVCC_COMPAT_H
#if defined(__CUDA__) && __cplusplus >= 201703L && defined(__CUDA_RUNTIME_H__)
#pragma clang system_header

#include <math.h>
#include <type_traits>

template <typename A, typename B>
using __gputaint_number =
    std::enable_if_t<std::is_arithmetic_v<decltype(+A())> &&
                         std::is_scalar_v<A> && std::is_scalar_v<B>,
                     decltype(+A() + +B())>;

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

#define GPUTAINT_PUT(size, suffix, value, ...)                                 \
  if constexpr (sizeof(T) == (size))                                           \
  asm volatile("st.global." suffix " [%0], " value ";" ::"l"(to), __VA_ARGS__  \
               : "memory")

#define GPUTAINT_STORE(hint)                                                   \
  template <typename T>                                                        \
  __device__ void __st##hint(T *to, std::common_type_t<T> value) {             \
    unsigned long long bits[2] = {};                                           \
    __builtin_memcpy(bits, &value, sizeof value);                              \
    static_assert(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0);      \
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

/* These two hints do not change what a load sees. */
template <typename T> __device__ T __ldca(const T *from) { return *from; }
template <typename T> __device__ T __ldlu(const T *from) { return *from; }

#endif
#endif
