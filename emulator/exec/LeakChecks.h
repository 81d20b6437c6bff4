//===- LeakChecks.h - Keeps LeakSanitizer to the host's memory --*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_LEAKCHECKS_H
#define GPUTAINT_EMULATOR_EXEC_LEAKCHECKS_H

/// LeakSanitizer's own function. Being weak, it is null in a program that is
/// not linked with the sanitizer.
extern "C" __attribute__((weak, visibility("default"))) void
__lsan_ignore_object(const void *Object);

namespace gputaint::emu {

/// Tells LeakSanitizer never to report \p Object, and returns \p Object. This
/// is for objects on the host's heap that stand for something which a GPU or
/// its driver would hold until the context ends. With a real card, a program
/// that does not free such a thing gets no report either.
template <typename T> T *exemptFromLeakCheck(T *Object) {
  if (__lsan_ignore_object && Object)
    __lsan_ignore_object(Object);
  return Object;
}

} // namespace gputaint::emu

#endif
