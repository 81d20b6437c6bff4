//===- Unmodelled.h - Passes on a call that is not modelled -----*- C++ -*-===//
//
// Each such call is reported as `untracked`. It goes on by a jump, with its
// arguments where they were, so no declaration of it is needed.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_UNMODELLED_H
#define GPUTAINT_RUNTIME_API_UNMODELLED_H

/// Defines the assembler macro `unmodelled NAME`; for `bypasses=1`, see
/// Tracker::bypassed(). None of these calls takes a floating-point argument, so
/// six registers are all that the System V convention needs kept.
asm(R"(
.macro unmodelled name, bypasses=0
  .pushsection .rodata
1: .asciz "\name"
  .popsection
  .pushsection .text
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  lea 1b(%rip), %rdi
  mov $\bypasses, %esi
  call gputaintUnmodelledTarget
  mov %rax, %r11
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm
)");

#endif
