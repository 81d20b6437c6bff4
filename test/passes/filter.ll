; Checks which values the filter keeps. Its forward search drops what cannot be
; tainted, and its backward search what cannot reach a sink.
;
; RUN: %instrument | FileCheck %s --check-prefixes=CHECK,FORWARD,BACKWARD
; RUN: %instrument -gputaint-filter=forward | FileCheck %s --check-prefixes=CHECK,FORWARD,NO-BACKWARD
; RUN: %instrument -gputaint-filter=backward | FileCheck %s --check-prefixes=CHECK,NO-FORWARD,BACKWARD
; RUN: %instrument -gputaint-filter=none | FileCheck %s --check-prefixes=CHECK,NO-FORWARD,NO-BACKWARD
; RUN: %instrument -pass-remarks=gputaint 2>&1 | FileCheck %s --check-prefix=REMARK
; RUN: %steps -passes='print<gputaint-filter>' -disable-output 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PRINT --match-full-lines

; PRINT: shared variables:
; PRINT-NEXT: function kept:
; PRINT-NEXT: value %x
; PRINT-NEXT: value %y
; PRINT-NEXT: function reaches_no_sink:
; PRINT-NEXT: function loop_counter:
; PRINT-NEXT: function array_of_indices:
; PRINT-NEXT: function partly_written:
; PRINT-NEXT: contents of %table
; PRINT-NEXT: value %x
; PRINT-NEXT: function writes_only:
; PRINT-NEXT: function across_calls:
; PRINT-NEXT: value %x
; PRINT-NEXT: value %r
; PRINT-NEXT: function callee:
; PRINT-NEXT: value %used
; PRINT-NEXT: value %r

; REMARK: kept: tracks 2 of 2 values
; CHECK-LABEL: @kept(
; CHECK: [[MASK:%.*]] = call i32 @__gputaint_load(ptr %in, i32 4,
; CHECK: [[ANY:%.*]] = icmp ne i32 [[MASK]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @kept(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = mul i32 %x, 3
  store i32 %y, ptr %out
  ret void
}

; The value only decides whether to trap. The store still cleans its bytes.
; REMARK: reaches_no_sink: tracks 0 of 2 values
; CHECK-LABEL: @reaches_no_sink(
; BACKWARD-NOT: @__gputaint_load
; NO-BACKWARD: @__gputaint_load
; CHECK: @__gputaint_store(ptr %out, i32 4, i32 4, i32 {{[0-9]+}}, i32 0, i32 15,
define ptx_kernel void @reaches_no_sink(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %trap, label %go
trap:
  call void @llvm.trap()
  unreachable
go:
  store i32 1, ptr %out
  ret void
}

; CHECK-LABEL: @loop_counter(
; FORWARD-NOT: %merged
; NO-FORWARD: %merged{{.*}} = phi i32
; CHECK: ret void
define ptx_kernel void @loop_counter(ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @array_of_indices(
; FORWARD-NOT: %table.shadow
; NO-FORWARD: %table.shadow = alloca [32 x i8]
; CHECK: ret void
define ptx_kernel void @array_of_indices(ptr %out, i32 %i, i32 %j) {
  %table = alloca [8 x i32], addrspace("A")
  store <8 x i32> zeroinitializer, ptr addrspace("A") %table, align 4
  %to = getelementptr i32, ptr addrspace("A") %table, i32 %i
  store i32 %i, ptr addrspace("A") %to
  %from = getelementptr i32, ptr addrspace("A") %table, i32 %j
  %x = load i32, ptr addrspace("A") %from
  store i32 %x, ptr %out
  ret void
}

; An array that may be read before it is written can hold stale memory.
; CHECK-LABEL: @partly_written(
; CHECK: @__gputaint_stale_taint()
; CHECK: ret void
define ptx_kernel void @partly_written(ptr %out, i32 %j) {
  %table = alloca [8 x i32], addrspace("A")
  store <4 x i32> zeroinitializer, ptr addrspace("A") %table, align 4
  %from = getelementptr i32, ptr addrspace("A") %table, i32 %j
  %x = load i32, ptr addrspace("A") %from
  store i32 %x, ptr %out
  ret void
}

@never_read = internal addrspace(3) global [8 x i32] undef

; CHECK-LABEL: @writes_only(
; BACKWARD-NOT: @__gputaint_{{load|store|clear}}
; NO-BACKWARD: @__gputaint_clear_shared_shadow
; CHECK: ret void
define ptx_kernel void @writes_only(ptr %in) {
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @never_read
  ret void
}

; Both passes cross calls: of three arguments, only the first is passed on.
; CHECK-LABEL: @across_calls(
; CHECK: call i32 @__gputaint_load(ptr %in,
; BACKWARD-NOT: @__gputaint_load
; NO-BACKWARD: call i32 @__gputaint_load(ptr %other,
; CHECK: call { i32, i32 } @callee.gputaint(i32 %x, i32 %y, i32 %n, ptr null, i32 %{{[a-z0-9]+}})
define ptx_kernel void @across_calls(ptr %in, ptr %other, ptr %out, i32 %n) {
  %x = load i32, ptr %in
  %y = load i32, ptr %other
  %r = call i32 @callee(i32 %x, i32 %y, i32 %n)
  store i32 %r, ptr %out
  ret void
}

define internal i32 @callee(i32 %used, i32 %ignored, i32 %public) {
  %r = xor i32 %used, %public
  ret i32 %r
}
