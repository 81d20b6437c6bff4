//===- ExportedCall.h - Defines a function by its name ----------*- C++ -*-===//
//
// The runtime and the emulator export hundreds of the vendors' functions, from
// tables that hold their names as strings. The vendors' headers declare the
// same names with types that change between releases, or rename them with
// macros. This header lets a table define a function without any declaration.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_EXPORTEDCALL_H
#define GPUTAINT_COMMON_EXPORTEDCALL_H

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace gputaint {

/// A string that can be a template's argument.
template <size_t Size> struct SymbolName {
  constexpr SymbolName(const char (&Name)[Size]) {
    std::copy_n(Name, Size, Text);
  }
  char Text[Size];
};

/// These two types stand for the arguments of any of the vendors' functions, so
/// that a call can be passed on without knowing its signature. Under the System
/// V convention the first six integers and pointers are in registers, and all
/// else is on the stack. No function in VendorCalls.def takes a floating-point
/// value, or has more arguments on the stack than StackArguments holds.
using RegisterArgument = uint64_t;
struct StackArguments {
  uint64_t Words[16];
};

} // namespace gputaint

/// Defines and exports the symbol \p Name, a string, as a jump through the
/// function pointer that is the second argument. The symbol is defined in
/// assembly, so it cannot clash with a declaration in a vendor's header.
#define GPUTAINT_EXPORT_AS(Name, ...)                                          \
  GPUTAINT_EXPORT_NUMBERED(__COUNTER__, Name, __VA_ARGS__)
#define GPUTAINT_EXPORT_NUMBERED(Number, ...)                                  \
  GPUTAINT_EXPORT_JUMP(Number, __VA_ARGS__)
#define GPUTAINT_EXPORT_JUMP(Number, Name, ...)                                \
  __attribute__((used)) static const auto Target##Number asm("target." Name) = \
      __VA_ARGS__;                                                             \
  asm(".pushsection .text\n"                                                   \
      ".globl " Name "\n"                                                      \
      ".type " Name ", @function\n" Name ":\n"                                 \
      "jmp *target." Name "(%rip)\n"                                           \
      ".size " Name ", . - " Name "\n"                                         \
      ".popsection");

#endif
