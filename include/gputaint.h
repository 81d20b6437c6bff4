/*===- gputaint.h - Mark secrets, and ask where they went -------*- C -*-===*\
|*
|* A program marks its secrets with gputaint_mark. Every byte that is computed
|* from them is then "tainted", and gputaint reports a tainted byte that arrives
|* where it is not allowed, such as in host memory.
|*
|* Most functions take a range: the `n` bytes at `p`. It may be device, managed,
|* pinned or ordinary host memory, and must lie in one allocation. The functions
|* are thread-safe, and act after the device work that has been submitted.
|* Unless they say otherwise, they return GPUTAINT_OK, which is 0, or an error
|* that gputaint_error_string explains.
|*
|* This header needs no library and no particular compiler. In a program that
|* is not tracked, the functions return GPUTAINT_INACTIVE.
|*
\*===----------------------------------------------------------------------===*/

#ifndef GPUTAINT_H
#define GPUTAINT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { /* NOLINT(performance-enum-size): this is C. */
       GPUTAINT_OK = 0,
       GPUTAINT_INACTIVE = 1,
       GPUTAINT_NULL_POINTER = 2,
       GPUTAINT_BAD_ADDRESS = 3,
       GPUTAINT_DEVICE_ERROR = 4,
       GPUTAINT_OUT_OF_MEMORY = 5,
       GPUTAINT_BAD_SHAPE = 6,
       GPUTAINT_NO_LABELS = 7,
       GPUTAINT_TOO_MANY_LABELS = 8,
       GPUTAINT_BAD_PART = 9
};

/* A pattern of bytes in memory, for gputaint_flow. A view has `layers` layers,
   `layer_pitch` bytes apart. A layer has `lines` lines, `pitch` bytes apart. A
   line has `runs` runs of `width` bytes, `run_pitch` bytes apart. If `runs` or
   `layers` is 0, it counts as 1. */
/* NOLINTBEGIN(readability-identifier-naming): this is C. */
struct gputaint_view {
  const void *start;
  size_t lines, pitch, width;
  size_t runs, run_pitch;
  size_t layers, layer_pitch;
};
/* NOLINTEND(readability-identifier-naming) */

/* gputaint's runtime defines these functions, which are null in a program that
   runs without it. Call the wrappers below, which check for that. */
#define GPUTAINT_ENTRY __attribute__((weak, visibility("default")))
GPUTAINT_ENTRY int __gputaint_mark(const void *p, size_t n, const char *name);
GPUTAINT_ENTRY int __gputaint_declassify(const void *p, size_t n);
GPUTAINT_ENTRY int __gputaint_query(const void *p, size_t n,
                                    unsigned char *taint);
GPUTAINT_ENTRY int __gputaint_count(const void *p, size_t n, size_t *tainted);
GPUTAINT_ENTRY int __gputaint_erase(void *p, size_t n);
GPUTAINT_ENTRY int __gputaint_allow(const void *p, size_t n);
GPUTAINT_ENTRY int __gputaint_forbid(const void *p, size_t n);
GPUTAINT_ENTRY size_t __gputaint_findings(void);
GPUTAINT_ENTRY int __gputaint_flow(const struct gputaint_view *to,
                                   const struct gputaint_view *from,
                                   void *stream);
GPUTAINT_ENTRY int __gputaint_summarize(const char *name);
GPUTAINT_ENTRY int __gputaint_allow_only(const void *p, size_t n,
                                         const char *name);
GPUTAINT_ENTRY int __gputaint_count_named(const void *p, size_t n,
                                          const char *name, size_t *tainted);
GPUTAINT_ENTRY int __gputaint_retire(const char *name);
GPUTAINT_ENTRY int __gputaint_pool_take(const void *p, size_t n,
                                        const char *name);
GPUTAINT_ENTRY int __gputaint_pool_return(void *p, void *stream);
#undef GPUTAINT_ENTRY

/* Makes the range secret. Reports call the secret `name`, which may be null. */
static inline int gputaint_mark(const void *p, size_t n, const char *name) {
  return __gputaint_mark ? __gputaint_mark(p, n, name) : GPUTAINT_INACTIVE;
}

/* Removes the taint of the range, and leaves its contents as they are. */
static inline int gputaint_declassify(const void *p, size_t n) {
  return __gputaint_declassify ? __gputaint_declassify(p, n)
                               : GPUTAINT_INACTIVE;
}

/* Sets taint[i] to non-zero if byte i of the range is tainted, and otherwise to
   0. `taint` points to `n` bytes of host memory. */
static inline int gputaint_query(const void *p, size_t n,
                                 unsigned char *taint) {
  return __gputaint_query ? __gputaint_query(p, n, taint) : GPUTAINT_INACTIVE;
}

/* Sets `*tainted` to the number of tainted bytes in the range. */
static inline int gputaint_count(const void *p, size_t n, size_t *tainted) {
  return __gputaint_count ? __gputaint_count(p, n, tainted) : GPUTAINT_INACTIVE;
}

/* Zeroes the tainted bytes of the range. In mode `erase`, which has no taint,
   it zeroes the whole range. Use it on memory that is reused without a free. */
static inline int gputaint_erase(void *p, size_t n) {
  return __gputaint_erase ? __gputaint_erase(p, n) : GPUTAINT_INACTIVE;
}

/* Allows secrets to arrive in the range, so that this is no longer a leak. They
   stay tainted there. */
static inline int gputaint_allow(const void *p, size_t n) {
  return __gputaint_allow ? __gputaint_allow(p, n) : GPUTAINT_INACTIVE;
}

/* Makes it a leak for a secret to arrive in the range. */
static inline int gputaint_forbid(const void *p, size_t n) {
  return __gputaint_forbid ? __gputaint_forbid(p, n) : GPUTAINT_INACTIVE;
}

/* The next three functions need a program that is built with
   --gputaint-labels=on. In any other tracked program they return
   GPUTAINT_NO_LABELS. */

/* Reserves the range for the secret `name`, so that the arrival of any other is
   a leak. Further calls add names. In host memory, which otherwise allows no
   secret, this also allows `name` to arrive. */
static inline int gputaint_allow_only(const void *p, size_t n,
                                      const char *name) {
  return __gputaint_allow_only ? __gputaint_allow_only(p, n, name)
                               : GPUTAINT_INACTIVE;
}

/* Sets `*tainted` to the number of bytes in the range that hold the secret
   `name`. */
static inline int gputaint_count_named(const void *p, size_t n,
                                       const char *name, size_t *tainted) {
  return __gputaint_count_named ? __gputaint_count_named(p, n, name, tainted)
                                : GPUTAINT_INACTIVE;
}

/* Ends the life of the secret `name`, and frees its label for another secret.
   Device bytes that still hold it are a `residue` finding, and mode `both`
   erases them. */
static inline int gputaint_retire(const char *name) {
  return __gputaint_retire ? __gputaint_retire(name) : GPUTAINT_INACTIVE;
}

/* Says that the program's own pool has handed out the range, which becomes a
   "part". Reports treat a part as a buffer of its own, and call it `name`,
   which may be null. The contents of the range do not change. A part may lie
   inside another, and replaces the parts that it covers. */
static inline int gputaint_pool_take(const void *p, size_t n,
                                     const char *name) {
  return __gputaint_pool_take ? __gputaint_pool_take(p, n, name)
                              : GPUTAINT_INACTIVE;
}

/* Says that the part which starts at `p` goes back to its pool. This does what
   a free does, in `stream` and without waiting: it erases the part, or in mode
   `track` reports `residue`, and ends its permissions. Both pool functions also
   work in mode `erase`. */
static inline int gputaint_pool_return(void *p, void *stream) {
  return __gputaint_pool_return ? __gputaint_pool_return(p, stream)
                                : GPUTAINT_INACTIVE;
}

/* Returns the number of distinct findings so far that fail the run, which is 0
   in a program without the runtime. */
static inline size_t gputaint_findings(void) {
  return __gputaint_findings ? __gputaint_findings() : 0;
}

/* Describes how code that is not tracked, such as a closed library, has moved
   data. Each line of `to` gains all the taint of the same line of `from`. If
   `from` is null, all of `to` becomes clean. This function does not wait: it
   acts in `stream`, and can be captured in a graph. */
static inline int gputaint_flow(const struct gputaint_view *to,
                                const struct gputaint_view *from,
                                void *stream) {
  return __gputaint_flow ? __gputaint_flow(to, from, stream)
                         : GPUTAINT_INACTIVE;
}

/* Says that the program describes the kernel, library or library function
   `name` with gputaint_flow, so that it is not reported as untracked. */
static inline int gputaint_summarize(const char *name) {
  return __gputaint_summarize ? __gputaint_summarize(name) : GPUTAINT_INACTIVE;
}

/* Returns a description of one of the codes above. */
static inline const char *gputaint_error_string(int error) {
  switch (error) {
  case GPUTAINT_OK:
    return "no error";
  case GPUTAINT_INACTIVE:
    return "this program is not tracked";
  case GPUTAINT_NULL_POINTER:
    return "a pointer is null";
  case GPUTAINT_BAD_ADDRESS:
    return "the range is neither in one tracked allocation nor host memory";
  case GPUTAINT_DEVICE_ERROR:
    return "the device failed, as it does after a kernel's fault";
  case GPUTAINT_OUT_OF_MEMORY:
    return "no memory is left for the taint map";
  case GPUTAINT_BAD_SHAPE:
    return "the views differ in their lines or layers";
  case GPUTAINT_NO_LABELS:
    return "this program was built without --gputaint-labels=on";
  case GPUTAINT_TOO_MANY_LABELS:
    return "no label is left for this name; retire one, or raise `labels`";
  case GPUTAINT_BAD_PART:
    return "no part starts at this address, or the range cannot be one";
  default:
    return "unknown error";
  }
}

#ifdef __cplusplus
}
#endif

/* These macros stand for the attributes [[gputaint::secret]],
   [[gputaint::sink]] and [[gputaint::declassify]]. They are empty without the
   plugin, so that any compiler accepts the source. */
#if defined(__has_attribute) && defined(__clang__)
#if __has_attribute(gputaint_secret)
#define GPUTAINT_SECRET __attribute__((gputaint_secret))
#define GPUTAINT_SINK __attribute__((gputaint_sink))
#define GPUTAINT_DECLASSIFY __attribute__((gputaint_declassify))
#define GPUTAINT_VALUE(what) __attribute__((annotate("gputaint." what)))
#endif
#endif
#ifndef GPUTAINT_SECRET
#define GPUTAINT_SECRET
#define GPUTAINT_SINK
#define GPUTAINT_DECLASSIFY
#define GPUTAINT_VALUE(what)
#endif

#ifdef __cplusplus
#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#define GPUTAINT_FUNCTION __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define GPUTAINT_FUNCTION __host__ __device__ inline
#else
#define GPUTAINT_FUNCTION inline
#endif

/* Tells the plugin the size of T, through an annotated variable of that size.
   The IR of the parameter x does not show it if x is passed by address. */
#define GPUTAINT_SIZE                                                          \
  GPUTAINT_VALUE("size") char size[sizeof(T)];                                 \
  (void)size

/* These functions act on values in tracked device code. Anywhere else, secret
   and declassify just return x, and is_tainted returns false. */
extern "C++" {
namespace gputaint {

/* Returns x, with every byte tainted. */
template <typename T> GPUTAINT_FUNCTION T secret(GPUTAINT_VALUE("mark") T x) {
  GPUTAINT_SIZE;
  return x;
}

/* Returns x, with no byte tainted. */
template <typename T>
GPUTAINT_FUNCTION T declassify(GPUTAINT_VALUE("clean") T x) {
  GPUTAINT_SIZE;
  return x;
}

/* Returns whether any byte of x is tainted. The plugin replaces the result. */
template <typename T>
GPUTAINT_FUNCTION bool is_tainted(GPUTAINT_VALUE("test") T x) {
  GPUTAINT_SIZE;
  (void)x;
  return false;
}

} /* namespace gputaint */
}
#undef GPUTAINT_FUNCTION
#undef GPUTAINT_SIZE
#endif
#undef GPUTAINT_VALUE

#endif
