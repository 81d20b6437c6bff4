//===- Mapping.h - Zeroed address space between guard pages -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_MAPPING_H
#define GPUTAINT_EMULATOR_EXEC_MAPPING_H

#include <cstddef>

namespace gputaint::emu {

/// Pages cost nothing until they are touched.
class Mapping {
public:
  explicit Mapping(size_t Size);
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping();

  char *data() const { return Data; }
  size_t size() const { return Size; }

  /// Copies in each word of \p Other, which has the same size, that is not 0.
  void absorb(const Mapping &Other);

private:
  char *Data;
  size_t Size;
};

} // namespace gputaint::emu

#endif
