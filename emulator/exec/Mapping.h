//===- Mapping.h - Zeroed address space between guard pages -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_MAPPING_H
#define GPUTAINT_EMULATOR_EXEC_MAPPING_H

#include "llvm/Support/ErrorHandling.h"

#include <cstddef>
#include <sys/mman.h>

namespace gputaint::emu {

/// Pages cost nothing until they are touched.
class Mapping {
public:
  explicit Mapping(size_t Size) : Size(Size) {
    void *Start = mmap(nullptr, Size + (2 * GuardBytes), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Data = static_cast<char *>(Start) + GuardBytes;
    if (Start == MAP_FAILED || mprotect(Data, Size, PROT_READ | PROT_WRITE))
      llvm::reportFatalUsageError("gputaint emulator: out of address space");
  }
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping() { munmap(Data - GuardBytes, Size + (2 * GuardBytes)); }

  char *data() const { return Data; }
  size_t size() const { return Size; }

private:
  static constexpr size_t GuardBytes = 64 << 10;
  char *Data;
  size_t Size;
};

} // namespace gputaint::emu

#endif
