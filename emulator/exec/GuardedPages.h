//===- GuardedPages.h - Zeroed memory between guard pages -------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_GUARDEDPAGES_H
#define GPUTAINT_EMULATOR_EXEC_GUARDEDPAGES_H

#include <cstddef>

namespace gputaint::emu {

/// Owns a range of zeroed memory, such as a fiber's stack or a block's shared
/// memory. An access just outside it faults. A page costs nothing until it is
/// touched, so the range can be generous.
class GuardedPages {
public:
  explicit GuardedPages(size_t Size);
  GuardedPages(const GuardedPages &) = delete;
  GuardedPages &operator=(const GuardedPages &) = delete;
  ~GuardedPages();

  char *data() const { return Data; }
  size_t size() const { return Size; }

  /// Copies every word of \p Other that is not zero to the same place in this
  /// range, which must have the same size.
  void mergeResidue(const GuardedPages &Other);

private:
  char *Data;
  size_t Size;
};

} // namespace gputaint::emu

#endif
