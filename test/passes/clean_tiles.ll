; The shadow of a shared array is not read until the array has held a secret.
;
; RUN: %instrument | FileCheck %s
;
; If the array's address escapes, not every store to it can be marked.
; RUN: %ir | sed 's/^;escapes //' | %target_opt -passes=gputaint-prepare,gputaint-track -o %t
; RUN: not grep __gputaint_mark_array %t

@tile = internal addrspace(3) global [256 x i32] undef, align 4

; CHECK-LABEL: @column(
; Each way for a secret to get in leaves a mark in the tail of the shadow.
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: @__gputaint_mark_array([[TAIL:.*@column.shadow.*i32 256\)]], i32 [[X]])
; CHECK-NEXT: @__gputaint_store_array({{.*}}, i32 [[X]], i32 15)
; CHECK: @__gputaint_mark_array([[TAIL]], i32 [[ADDED:%.*]])
; CHECK-NEXT: @__gputaint_store_array({{.*}}, i32 [[ADDED]], i32 0)
; CHECK-NEXT: atomicrmw
; CHECK: @__gputaint_mark_array([[TAIL]], i32 1)
; CHECK-NEXT: @__gputaint_copy(
; CHECK-NOT: @__gputaint_load_array
; CHECK: [[MARK:%.*]] = load i32, {{.*}}@column.shadow{{.*}}i32 256), i32 3)
; CHECK-NEXT: [[HELD:%.*]] = icmp ne i32 [[MARK]], 0
; CHECK-NEXT: [[READS:%.*]] = freeze i1 [[HELD]]
; CHECK-NEXT: br i1 [[READS]], label %[[SHADOWS:shadows[0-9]*]],
; CHECK: [[SHADOWS]]:
; CHECK-COUNT-8: call i32 @__gputaint_load_array_words(
; CHECK: phi i32 [ %{{.*}}, %[[SHADOWS]] ]
define ptx_kernel void @column(ptr %in, ptr %out, i64 %size) {
;escapes store ptr addrspace(3) @tile, ptr %out
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @tile
  %old = atomicrmw add ptr addrspace(3) @tile, i32 %x monotonic
  call void @llvm.memcpy.p3.p0.i64(ptr addrspace(3) @tile, ptr %in, i64 %size, i1 false)
  %x0 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 0)
  %x1 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 128)
  %x2 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 256)
  %x3 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 384)
  %x4 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 512)
  %x5 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 640)
  %x6 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 768)
  %x7 = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 896)
  %s1 = add i32 %x0, %x1
  %s2 = add i32 %s1, %x2
  %s3 = add i32 %s2, %x3
  %s4 = add i32 %s3, %x4
  %s5 = add i32 %s4, %x5
  %s6 = add i32 %s5, %x6
  %s7 = add i32 %s6, %x7
  store i32 %s7, ptr %out
  ret void
}
