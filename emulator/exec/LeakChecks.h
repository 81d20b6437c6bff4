//===- LeakChecks.h - Keeps LeakSanitizer to the host's memory --*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_LEAKCHECKS_H
#define GPUTAINT_EMULATOR_EXEC_LEAKCHECKS_H

/// This is null unless the program is linked with LeakSanitizer.
extern "C" __attribute__((weak, visibility("default"))) void
__lsan_ignore_object(const void *Object);

namespace gputaint::emu {

/// Returns \p Object, which is on the host's heap but stands for something that
/// a GPU or its driver holds until the context ends. LeakSanitizer does not
/// report such a thing with a real card, and is told not to here.
template <typename T> T *exemptFromLeakCheck(T *Object) {
  if (__lsan_ignore_object && Object)
    __lsan_ignore_object(Object);
  return Object;
}

} // namespace gputaint::emu

#endif
