; Roots share a word, and arithmetic costs nothing.
;
; TARGETS: once
; RUN: %track %s | FileCheck %s --check-prefixes=CHECK,PACKED
; RUN: %track -gputaint-pack=off %s | FileCheck %s --check-prefixes=CHECK,UNPACKED

; CHECK-LABEL: @arithmetic(
; CHECK: [[A:%.*]] = call i32 @__gputaint_load
; CHECK: [[B:%.*]] = call i32 @__gputaint_load
; PACKED-NEXT: [[MOVED:%.*]] = shl i32 [[B]], 4
; PACKED-NEXT: [[WORD:%.*]] = or i32 [[A]], [[MOVED]]
; CHECK-NEXT: %b = load
; CHECK-NEXT: %c = fadd
; CHECK-NEXT: %d = fdiv
; CHECK-NEXT: %e = fmul
; UNPACKED-NEXT: [[WORD:%.*]] = or i32 [[A]], [[B]]
; CHECK-NEXT: icmp ne i32 [[WORD]], 0
define ptx_kernel void @arithmetic(ptr %p, ptr %q) {
  %a = load float, ptr %p
  %b = load float, ptr %q
  %c = fadd float %a, %b
  %d = fdiv float %c, %a
  %e = fmul float %d, %d
  store float %e, ptr %p
  ret void
}

; Two sums that a loop carries take one bit each.
; CHECK-LABEL: @carried(
; CHECK: loop:
; CHECK: %merged{{.*}} = phi i32
; PACKED-NOT: %merged{{.*}} = phi i32
; UNPACKED: %merged{{.*}} = phi i32
; CHECK: done:
define ptx_kernel void @carried(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %t = phi i64 [ 0, %entry ], [ %t1, %loop ]
  %x = load i64, ptr %p
  %s1 = add i64 %s, %x
  %t1 = add i64 %t, %s
  store i64 %t, ptr %q
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
