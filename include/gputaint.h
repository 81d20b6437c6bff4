/*===- gputaint.h - Mark secrets, and ask where they went -------*- C -*-===*\
|*
|* The functions take device, managed, pinned or ordinary host addresses, are
|* thread-safe, and act after the device work already submitted. A range lies
|* in one allocation. They return 0, or an error that gputaint_error_string
|* explains.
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

/* Device memory as `lines` lines, `pitch` bytes apart. A line is `runs` runs of
   `width` bytes, `run_pitch` apart. There are `layers` such sets. A count of 0
   runs or layers means 1. */
/* NOLINTBEGIN(readability-identifier-naming): this is C. */
struct gputaint_view {
  const void *start;
  size_t lines, pitch, width;
  size_t runs, run_pitch;
  size_t layers, layer_pitch;
};
/* NOLINTEND(readability-identifier-naming) */

/* The runtime defines these. They are null in a program without it. */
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

/* These bytes are secret. Reports call them `name`, which may be null. */
static inline int gputaint_mark(const void *p, size_t n, const char *name) {
  return __gputaint_mark ? __gputaint_mark(p, n, name) : GPUTAINT_INACTIVE;
}

/* These bytes are no longer secret. */
static inline int gputaint_declassify(const void *p, size_t n) {
  return __gputaint_declassify ? __gputaint_declassify(p, n)
                               : GPUTAINT_INACTIVE;
}

/* Sets taint[i], in host memory, to non-zero if byte i is tainted. */
static inline int gputaint_query(const void *p, size_t n,
                                 unsigned char *taint) {
  return __gputaint_query ? __gputaint_query(p, n, taint) : GPUTAINT_INACTIVE;
}

static inline int gputaint_count(const void *p, size_t n, size_t *tainted) {
  return __gputaint_count ? __gputaint_count(p, n, tainted) : GPUTAINT_INACTIVE;
}

/* Zeroes the tainted bytes; in mode `erase`, all n. For memory pools. */
static inline int gputaint_erase(void *p, size_t n) {
  return __gputaint_erase ? __gputaint_erase(p, n) : GPUTAINT_INACTIVE;
}

/* This destination may receive secrets. They stay tainted there. */
static inline int gputaint_allow(const void *p, size_t n) {
  return __gputaint_allow ? __gputaint_allow(p, n) : GPUTAINT_INACTIVE;
}

/* This buffer may not receive secrets. */
static inline int gputaint_forbid(const void *p, size_t n) {
  return __gputaint_forbid ? __gputaint_forbid(p, n) : GPUTAINT_INACTIVE;
}

/* The next three need a program that is built with --gputaint-labels=on. In
   any other tracked program they return GPUTAINT_NO_LABELS. */

/* Only the secret `name` may arrive here. Further calls add names. In host
   memory it also allows the copy. */
static inline int gputaint_allow_only(const void *p, size_t n,
                                      const char *name) {
  return __gputaint_allow_only ? __gputaint_allow_only(p, n, name)
                               : GPUTAINT_INACTIVE;
}

/* Counts the bytes that hold the secret `name`. */
static inline int gputaint_count_named(const void *p, size_t n,
                                       const char *name, size_t *tainted) {
  return __gputaint_count_named ? __gputaint_count_named(p, n, name, tainted)
                                : GPUTAINT_INACTIVE;
}

/* The life of the secret `name` is over, and its label is free again. Device
   bytes that still hold it are a `residue` finding, and mode `both` erases
   them. */
static inline int gputaint_retire(const char *name) {
  return __gputaint_retire ? __gputaint_retire(name) : GPUTAINT_INACTIVE;
}

/* A pool has handed out this range. It becomes a buffer of its own in reports,
   which call it `name`. The name may be null. The range's bytes stay. It may
   lie inside another part, and it replaces the parts that it covers. */
static inline int gputaint_pool_take(const void *p, size_t n,
                                     const char *name) {
  return __gputaint_pool_take ? __gputaint_pool_take(p, n, name)
                              : GPUTAINT_INACTIVE;
}

/* The buffer that was taken at `p` goes back to its pool. This does what a free
   does, in `stream` and without waiting: it erases the buffer, or in mode
   `track` reports `residue`, and ends its permissions. Both pool functions also
   work in mode `erase`. */
static inline int gputaint_pool_return(void *p, void *stream) {
  return __gputaint_pool_return ? __gputaint_pool_return(p, stream)
                                : GPUTAINT_INACTIVE;
}

/* The number of distinct findings so far that fail the run. */
static inline size_t gputaint_findings(void) {
  return __gputaint_findings ? __gputaint_findings() : 0;
}

/* For code that is not tracked. Each line of `to` becomes tainted if that line
   of `from` has any taint. With no `from`, all of `to` becomes clean. This does
   not wait: it acts in `stream`, and can be captured. */
static inline int gputaint_flow(const struct gputaint_view *to,
                                const struct gputaint_view *from,
                                void *stream) {
  return __gputaint_flow ? __gputaint_flow(to, from, stream)
                         : GPUTAINT_INACTIVE;
}

/* The program describes this kernel, library or library function with
   gputaint_flow, so it is not to be reported as untracked. */
static inline int gputaint_summarize(const char *name) {
  return __gputaint_summarize ? __gputaint_summarize(name) : GPUTAINT_INACTIVE;
}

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

/* The attributes [[gputaint::secret]], [[gputaint::sink]] and
   [[gputaint::declassify]], which are empty without the plugin. */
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

/* Tells the plugin the size of x, however that is passed. */
#define GPUTAINT_SIZE                                                          \
  GPUTAINT_VALUE("size") char size[sizeof(T)];                                 \
  (void)size

/* In host code, and without tracking, the first two only return x. */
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

/* Whether any byte of x is tainted. The plugin supplies the answer. */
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
