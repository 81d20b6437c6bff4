//===- Unmodelled.cpp - Calls that move data where taint does not follow --===//
//
// Each is reported as `untracked` and passed on. This file does not see their
// declarations: the call goes on by a jump, with its arguments where they were.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Tracker.h"

namespace gputaint::cuda {

void *findReal(const char *Name);

namespace {

int notSupported() {
  constexpr int CudaErrorNotSupported = 801;
  return CudaErrorNotSupported;
}

} // namespace

extern "C" __attribute__((used)) void *
gputaintUnmodelledTarget(const char *Name) {
  Tracker::get().unmodelled(Name);
  void *Real = findReal(Name);
  return Real ? Real : reinterpret_cast<void *>(&notSupported);
}

} // namespace gputaint::cuda

// None of these takes a floating-point argument, so six registers are all that
// the System V convention needs kept.
asm(R"(
  .macro unmodelled name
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

  .irp name, cudaMemcpy3D, cudaMemcpy3DPeer, cudaMemset3D, cudaMemcpyToArray, cudaMemcpyFromArray, cudaMemcpy2DToArray, cudaMemcpy2DFromArray
  unmodelled \name
  unmodelled \name\()_ptds
  unmodelled \name\()Async
  unmodelled \name\()Async_ptsz
  .endr
  .irp name, cudaMemcpyBatchAsync, cudaMemcpy3DBatchAsync, cudaGraphLaunch
  unmodelled \name
  unmodelled \name\()_ptsz
  .endr
  .irp name, cudaMemcpyPeer, cudaMemcpyPeerAsync, cudaIpcGetMemHandle, cudaMemPoolExportPointer, cudaGraphicsResourceGetMappedPointer, cudaExternalMemoryGetMappedBuffer
  unmodelled \name
  .endr
)");
