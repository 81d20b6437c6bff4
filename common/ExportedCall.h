//===- ExportedCall.h - Defines a function by its name ----------*- C++ -*-===//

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

/// Stands for the arguments of any of the vendors' functions, so that they can
/// be passed on without a declaration. Under the System V convention the first
/// six integers and pointers are in registers and all else is on the stack. No
/// function in VendorCalls.def takes a floating-point value, or more than this.
using RegisterArgument = uint64_t;
struct StackArguments {
  uint64_t Words[16];
};

} // namespace gputaint

/// Exports the function pointer that follows under the string \p Name. That
/// needs no declaration, so it cannot clash with one in a vendor's header.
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
