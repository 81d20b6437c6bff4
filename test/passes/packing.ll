; Arithmetic gets no shadow code, and roots of taint are packed into a shared word once more than a
; few are alive.
;
; RUN: %instrument | FileCheck %s --check-prefixes=CHECK,PACKED
; RUN: %instrument -gputaint-pack=off | FileCheck %s --check-prefixes=CHECK,UNPACKED

; CHECK-LABEL: @arithmetic(
; CHECK-NEXT: [[A:%.*]] = call i32 @__gputaint_load(ptr %p,
; CHECK-NEXT: %a = load
; CHECK-NEXT: [[B:%.*]] = call i32 @__gputaint_load(ptr %q,
; CHECK-NEXT: %b = load
; CHECK-NEXT: %c = fadd
; CHECK-NEXT: %d = fdiv
; CHECK-NEXT: %e = fmul
; CHECK: [[WORD:%.*]] = or i32 [[A]], [[B]]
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

; The first four masks keep their own words. The sixth joins the fifth.
; CHECK-LABEL: @many_alive(
; CHECK-COUNT-4: call i32 @__gputaint_load(
; CHECK: [[E:%.*]] = call i32 @__gputaint_load(ptr %t,
; CHECK: [[F:%.*]] = call i32 @__gputaint_load(ptr %u,
; PACKED: [[MOVED:%.*]] = shl i32 [[F]], 4
; PACKED-NEXT: %roots = or i32 [[E]], [[MOVED]]
; UNPACKED-NOT: %roots
; CHECK: ret void
define ptx_kernel void @many_alive(ptr %p, ptr %q, ptr %r, ptr %s, ptr %t, ptr %u) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = load i32, ptr %r
  %d = load i32, ptr %s
  %e = load i32, ptr %t
  %f = load i32, ptr %u
  store i32 %a, ptr %u
  store i32 %b, ptr %t
  store i32 %c, ptr %s
  store i32 %d, ptr %r
  store i32 %e, ptr %q
  store i32 %f, ptr %p
  ret void
}

; Five sums that a loop carries take one bit each. With a bit for each of their
; bytes, they would not fit in one word.
; CHECK-LABEL: @carried(
; CHECK: loop:
; PACKED: %merged{{.*}} = phi i32
; UNPACKED-COUNT-5: %merged{{.*}} = phi i32
; CHECK-NOT: %merged{{.*}} = phi i32
; CHECK: done:
define ptx_kernel void @carried(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %t = phi i64 [ 0, %entry ], [ %t1, %loop ]
  %u = phi i64 [ 0, %entry ], [ %u1, %loop ]
  %v = phi i64 [ 0, %entry ], [ %v1, %loop ]
  %w = phi i64 [ 0, %entry ], [ %w1, %loop ]
  %x = load i64, ptr %p
  %s1 = add i64 %s, %x
  %t1 = add i64 %t, %s
  %u1 = add i64 %u, %t
  %v1 = add i64 %v, %u
  %w1 = add i64 %w, %v
  store i64 %w, ptr %q
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
