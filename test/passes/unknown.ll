; An instruction that the pass does not understand is named at compile time, and reported as
; untracked when it runs.
;
; TARGETS: once
; RUN: %track -pass-remarks-missed=gputaint %s 2> %t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=untracked < %t

declare i32 @elsewhere(i32)

; CHECK-COUNT-7: call i32 @__gputaint_untracked(
; CHECK-NOT: call i32 @__gputaint_untracked(
define ptx_kernel void @kernel(ptr %p, ptr %f, i64 %texture) {
  %x = load i32, ptr %p
  ; REMARK: untracked: inline PTX 'addc.u32'
  ; REMARK: untracked: call to external function 'elsewhere'
  %a = call i32 @elsewhere(i32 %x)
  ; REMARK: untracked: indirect call
  %b = call i32 %f(i32 %a)
  ; REMARK: untracked: inline PTX 'multimem.ld_reduce.add.u32'
  %c = call i32 asm "multimem.ld_reduce.add.u32 $0, [$1];", "=r,l"(ptr %p) memory(none)
  ; The carry comes from another statement, and so does the register.
  %d = call i32 asm "addc.u32 $0, $1, $2;", "=r,r,r"(i32 %b, i32 %c)
  ; REMARK: untracked: inline PTX 'mov.u32'
  %e = call i32 asm "mov.u32 $0, %kept;", "=r"()
  ; REMARK: untracked: cannot parse inline PTX near '.weird'
  call void asm sideeffect "mov.u32 $0, 1 .weird", "r"(i32 %e)
  ; REMARK: untracked: intrinsic 'llvm.nvvm.tex.unified.1d.v4s32.s32'
  %t = call { i32, i32, i32, i32 } @llvm.nvvm.tex.unified.1d.v4s32.s32(i64 %texture, i32 %d)

  %lane = call i32 asm "mov.u32 $0, %laneid;", "=r"()
  %sum = call i32 asm "{ .reg .u32 t; add.cc.u32 t, $1, $2; addc.u32 $0, t, 0; }", "=r,r,r"(i32 %lane, i32 %x)
  call void asm sideeffect "", "~{memory}"()
  store i32 %sum, ptr %p
  ret void
}
