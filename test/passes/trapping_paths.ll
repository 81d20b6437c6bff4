; What a path does before it traps is tainted by the condition that chose the
; path, but the code after the check is not. The two can be told apart because a
; store of a constant calls store_value if it may be tainted, and store if it is
; clean.
;
; RUN: %instrument | FileCheck %s

@text = constant [4 x i8] c"odd\00"

;cuda declare i32 @vprintf(ptr, ptr)
;hip declare i64 @__ockl_printf_append_string_n(i64, ptr, i64, i32)
declare void @__assertfail(ptr, ptr, i32, ptr, i64)

; CHECK-LABEL: @prints(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: fail:
; CHECK: call {{.*}} @__gputaint_print{{.*}}i32 [[X]]
; CHECK: go:
; CHECK-NEXT: @__gputaint_store(ptr %after, i32 4, i32 4, i32 {{[0-9]+}}, i32 0,
define ptx_kernel void @prints(ptr %in, ptr %after) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %fail, label %go
fail:
;cuda call i32 @vprintf(ptr @text, ptr null)
;hip call i64 @__ockl_printf_append_string_n(i64 0, ptr @text, i64 4, i32 1)
  call void @llvm.trap()
  unreachable
go:
  store i32 2, ptr %after
  ret void
}

; CHECK-LABEL: @stores_later(
; CHECK: @__gputaint_store_value(ptr %inside,
; CHECK: @__gputaint_store(ptr %after, i32 4, i32 4, i32 {{[0-9]+}}, i32 0,
define ptx_kernel void @stores_later(ptr %in, ptr %inside, ptr %after, i1 %verbose) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %fail, label %go
fail:
  br i1 %verbose, label %tell, label %trap
tell:
  store i32 1, ptr %inside
  br label %trap
trap:
  call void @llvm.trap()
  unreachable
go:
  store i32 2, ptr %after
  ret void
}

; Every path traps, and the secret chooses among them.
; CHECK-LABEL: @always_traps(
; CHECK: @__gputaint_store_value(ptr %inside,
define ptx_kernel void @always_traps(ptr %in, ptr %inside) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %tell, label %trap
tell:
  store i32 1, ptr %inside
  br label %trap
trap:
  call void @llvm.trap()
  unreachable
}

; The check passes straight to the join of a public branch.
; CHECK-LABEL: @shared_join(
; CHECK: @__gputaint_store_value(ptr %inside,
; CHECK: @__gputaint_store(ptr %after, i32 4, i32 4, i32 {{[0-9]+}}, i32 0,
define ptx_kernel void @shared_join(ptr %in, ptr %inside, ptr %after, i1 %public) {
entry:
  br i1 %public, label %check, label %go
check:
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %fail, label %go
fail:
  store i32 1, ptr %inside
  call void @llvm.trap()
  unreachable
go:
  %chosen = phi i32 [ 1, %entry ], [ 2, %check ]
  store i32 %chosen, ptr %after
  ret void
}

; CHECK-LABEL: @asserts(
; CHECK-NOT: @__gputaint_load
; CHECK: @__gputaint_store(ptr %after, i32 4, i32 4, i32 {{[0-9]+}}, i32 0,
define ptx_kernel void @asserts(ptr %in, ptr %after) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %fail, label %go
fail:
  call void @__assertfail(ptr @text, ptr @text, i32 1, ptr @text, i64 1)
  br label %go
go:
  store i32 2, ptr %after
  ret void
}

define ptx_kernel void @calls(ptr %in, ptr %status) {
  %x = load i32, ptr %in
  %bad = icmp eq i32 %x, 0
  br i1 %bad, label %fail, label %go
fail:
  call void @die(ptr %status)
  br label %go
go:
  ret void
}

; CHECK-LABEL: define {{.*}} @die
; CHECK: @__gputaint_store_value(ptr %status,
define internal void @die(ptr %status) {
  store i32 1, ptr %status
  call void @llvm.trap()
  unreachable
}
