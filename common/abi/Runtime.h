//===- Runtime.h - What all modules share on the device ---------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_RUNTIME_H
#define GPUTAINT_COMMON_ABI_RUNTIME_H

#include "common/abi/Images.h"
#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// The host keeps one of these in device memory.
struct Runtime {
  /// The same as in each ModuleLink, for the runtime's own kernel.
  uint64_t Tables[TableCount];
  uint64_t GuardPatterns;
  /// A uint64_t of taken chunks for each pool, and the pools' chunks; see
  /// OnChip.h.
  uint64_t ScratchTaken, Scratch;
  uint32_t ScratchPools;
  Image Images[ImageSlots];
};

} // namespace gputaint::abi

#endif
