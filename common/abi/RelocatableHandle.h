//===- RelocatableHandle.h - Registers relocatable code ---------*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_RELOCATABLEHANDLE_H
#define GPUTAINT_COMMON_ABI_RELOCATABLEHANDLE_H

#include <cstdint>

namespace gputaint::abi {

/// A file that is built with `-fgpu-rdc` does not know the handle of its fat
/// binary, which the link creates. Once that has been registered, the file
/// passes this value to RegisterSymbol in place of the handle.
constexpr uintptr_t RelocatableHandle = 1;

} // namespace gputaint::abi

#endif
