//===- Mapping.h - Zeroed address space between guard pages -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_GUARDEDPAGES_H
#define GPUTAINT_EMULATOR_EXEC_GUARDEDPAGES_H

#include <cstddef>

namespace gputaint::emu {

/// Pages cost nothing until they are touched.
class GuardedPages {
public:
  explicit GuardedPages(size_t Size);
  GuardedPages(const GuardedPages &) = delete;
  GuardedPages &operator=(const GuardedPages &) = delete;
  ~GuardedPages();

  char *data() const { return Data; }
  size_t size() const { return Size; }

  /// Copies in each word of \p Other, which has the same size, that is not 0.
  void mergeResidue(const GuardedPages &Other);

private:
  char *Data;
  size_t Size;
};

} // namespace gputaint::emu

#endif
