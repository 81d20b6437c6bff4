//===- RelocatableHandle.h - Registers relocatable code ---------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_RELOCATABLEHANDLE_H
#define GPUTAINT_COMMON_ABI_RELOCATABLEHANDLE_H

#include <cstdint>

namespace gputaint::abi {

/// A relocatable file does not know its fat binary's handle. It passes this to
/// RegisterSymbol in its place, once the fat binary has been registered.
constexpr uintptr_t RelocatableHandle = 1;

} // namespace gputaint::abi

#endif
