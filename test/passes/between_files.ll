; With -fgpu-rdc, files that are compiled apart pass taint through clones whose
; names and parameters they agree on. The clang plugin marks such a file with
; the variable below.
;
; RUN: %instrument | FileCheck %s
; RUN: %ir | grep -v '^@__gputaint_unit' | %target_opt -passes=gputaint-prepare,gputaint-track \
; RUN:   | FileCheck %s --check-prefix=ALONE --implicit-check-not='$gputaint'

; CHECK: @__gputaint_unit_test = protected addrspace(1) externally_initialized global {
; ALONE: @__gputaint_module = weak
@__gputaint_unit_test = addrspace(1) global i8 0

declare i32 @imported(i32)

; CHECK-LABEL: @kernel(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[BOTH:%.*]] = call { i32, i32 } @"imported$gputaint[[#VERSION:]]"(i32 %x, ptr null, i32 [[X]])
; CHECK: [[SET:%.*]] = extractvalue { i32, i32 } [[BOTH]], 1
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 {{[0-9]+}}, i32 [[SET]], i32 15,
; ALONE-LABEL: @kernel(
; ALONE: @__gputaint_untracked(
; ALONE-NEXT: call i32 @imported(
define ptx_kernel void @kernel(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = call i32 @imported(i32 %x)
  store i32 %y, ptr %out
  ret void
}

; No secret reaches this function in this file, but another may pass one. Its
; pointer may be a sink there, or lead to an array, so the areas are searched.
; CHECK-LABEL: define internal void @exported.gputaint(ptr %to, i32 %x, ptr %areas, i32 %taint)
; CHECK: @__gputaint_store_to_sink(
; CHECK: @__gputaint_store(ptr %to, i32 4, i32 4, i32 [[#8+16+32]], i32 %{{.*}}, i32 15, ptr %areas,
; CHECK: define void @"exported$gputaint[[#VERSION]]"(
; CHECK-NEXT: call void @exported.gputaint(ptr %0, i32 %1, ptr %2, i32 %3)
define void @exported(ptr %to, i32 %x) {
  store i32 %x, ptr %to
  ret void
}

; If the other file was built without tracking, this one stands in and says so.
; CHECK: define weak {{.*}}{ i32, i32 } @"imported$gputaint[[#VERSION]]"(
; CHECK-NEXT: @__gputaint_untracked(
; CHECK-NEXT: call i32 @imported(
