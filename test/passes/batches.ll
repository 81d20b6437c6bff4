; Neighbouring loads share one access to their shadow, and a shadow is not read
; at all where it cannot change the taint of any value.
;
; RUN: %instrument | FileCheck %s
; RUN: %instrument -gputaint-pack=off -o %t && not grep -E '^shadows|load_series|mark_array' %t

; CHECK-LABEL: @neighbours(
; CHECK-NEXT: call i32 @__gputaint_load(ptr %in, i32 8, i32 8,
; CHECK-NOT: @__gputaint_load
; CHECK: ret void
define ptx_kernel void @neighbours(ptr %in, ptr %out) {
  %a = load i32, ptr %in, align 8
  %next = getelementptr i8, ptr %in, i64 4
  %b = load i32, ptr %next
  %sum = add i32 %a, %b
  store i32 %sum, ptr %out
  ret void
}

; A store may change a shadow, so no access is shared across it.
; CHECK-LABEL: @store_between(
; CHECK-NEXT: call i32 @__gputaint_load(ptr %in, i32 4,
; CHECK: store i32 0, ptr %out
; CHECK: call i32 @__gputaint_load(ptr %next, i32 4,
define ptx_kernel void @store_between(ptr %in, ptr %out) {
  %a = load i32, ptr %in, align 8
  store i32 0, ptr %out
  %next = getelementptr i8, ptr %in, i64 4
  %b = load i32, ptr %next
  %sum = add i32 %a, %b
  store i32 %sum, ptr %out
  ret void
}

; The series starts at its lowest address, wherever the program does.
; CHECK-LABEL: @series(
; CHECK: [[LOWEST:%.*]] = getelementptr i8, ptr %middle, i64 -128
; CHECK-NEXT: @__gputaint_load_series(ptr [[LOWEST]], i32 4, i32 8, i32 3, i32 128)
; CHECK-NOT: @__gputaint_load
; CHECK: ret void
define ptx_kernel void @series(ptr %in, ptr %out) {
  %middle = getelementptr i8, ptr %in, i64 128
  %last = getelementptr i8, ptr %in, i64 256
  %a = load i32, ptr %middle
  %b = load i32, ptr %in
  %c = load i32, ptr %last
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  store i32 %sum, ptr %out
  ret void
}

; Once a sum is tainted, its terms cannot change that.
; CHECK-LABEL: @sum(
; CHECK: %merged = phi i32
; CHECK-NOT: @__gputaint_load
; CHECK: [[TAINTED:%.*]] = icmp ne i32 %merged, 0
; CHECK-NEXT: [[CLEAN:%.*]] = xor i1 [[TAINTED]], true
; CHECK-NEXT: %reads = freeze i1 [[CLEAN]]
; CHECK-NEXT: br i1 %reads, label %shadows,
; CHECK: shadows:
; CHECK-NEXT: [[TERM:%.*]] = call i32 @__gputaint_load(ptr %from,
; CHECK-NEXT: [[MORE:%.*]] = or i32 %merged, [[TERM]]
; CHECK: phi i32 [ [[MORE]], %shadows ], [ %merged, %loop ]
define ptx_kernel void @sum(ptr %in, ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %from = getelementptr i32, ptr %in, i32 %i
  %term = load i32, ptr %from
  %more = add i32 %sum, %term
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr %out
  ret void
}

; Here the term is also stored by itself, so its shadow is always needed.
; CHECK-LABEL: @term_is_stored(
; CHECK-NOT: shadows:
; CHECK: call i32 @__gputaint_load(ptr %in,
; CHECK-NEXT: %term = load
define ptx_kernel void @term_is_stored(ptr %in, ptr %out, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %term = load i32, ptr %in
  %more = add i32 %sum, %term
  store i32 %term, ptr %out
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr %out
  ret void
}
