//===- Wipe.h - Machine code that clears a thread's state -------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_PATCH_WIPE_H
#define GPUTAINT_TOOLS_PATCH_WIPE_H

#include <cstdint>
#include <vector>

namespace gputaint::patch {

/// One instruction of sm_75 to sm_90, little-endian.
struct Instruction {
  uint64_t Low, High;
};

/// Returns \p Length instructions that zero the top \p StackBytes of
/// the stack, the registers that a kernel of \p RegisterCount can name, and all
/// predicates and uniform registers, and then go on after the sled.
std::vector<Instruction> assembleWipe(unsigned Architecture,
                                      unsigned RegisterCount,
                                      uint32_t StackBytes, unsigned Length);

} // namespace gputaint::patch

#endif
