/*===- link_checks.h - Makes a wrong link show -------------------*- C -*-===*\
|*
|* A build that compiles with nvcc or hipcc often links with the host's
|* compiler, which knows nothing of gputaint. The program could then lack its
|* device code, or gputaint's runtime, and nothing would say so. The compiler
|* drivers include this file in the sources of such builds. It turns the first
|* mistake into a link error, and the second into a warning at start-up.
|*
\*===----------------------------------------------------------------------===*/

#pragma once
#if (defined(__CUDA__) && !defined(__CUDA_ARCH__)) ||                          \
    (defined(__HIP__) && !defined(__HIP_DEVICE_COMPILE__))
#pragma clang system_header

/* Only a device link that includes this object file defines the symbol, so the
   final link fails if that step was left out. */
#ifdef GPUTAINT_DEVICE_LINK
extern "C" __attribute__((visibility("hidden"))) char GPUTAINT_DEVICE_LINK;
__attribute__((used, retain)) static char *const __gputaint_device_link =
    &GPUTAINT_DEVICE_LINK;
#endif

/* Warns at start-up if the runtime is missing. The plugin itself adds such a
   check to tracked code. It adds none in mode `erase`, where it may also be
   used on purpose without the runtime. */
#ifdef GPUTAINT_EXPECTS_RUNTIME
extern "C" __attribute__((weak, visibility("default"))) void
__gputaint_register(void *, unsigned, unsigned);
extern "C" __attribute__((visibility("default"))) long
__gputaint_write(int, const void *, unsigned long) __asm__("write");
__attribute__((weak)) bool __gputaint_has_checked_runtime;

__attribute__((constructor)) static void __gputaint_check_runtime() {
  static const char text[] =
      "gputaint: warning: this program was built for erasure, but gputaint's "
      "runtime is not loaded; global memory is not erased. Link with the flags "
      "that `gputaint flags --link` prints\n";
  if (!__gputaint_register && !__gputaint_has_checked_runtime)
    __gputaint_write(2, text, sizeof text - 1);
  __gputaint_has_checked_runtime = true;
}
#endif

#endif
