; A short copy or fill is tracked by a few loads and stores of shadows. Any other takes one call,
; whose arguments after the size are abi::CopyFlags and the taint that every byte gets.
;
; RUN: %instrument | FileCheck %s

; All of the source is read first, since the two may overlap.
; CHECK-LABEL: @short_move(
; CHECK: [[HEAD:%.*]] = call i32 @__gputaint_load(ptr %in, i32 16, i32 1,
; CHECK: [[FROM:%.*]] = getelementptr i8, ptr %in, i64 16
; CHECK: [[TAIL:%.*]] = call i32 @__gputaint_load(ptr [[FROM]], i32 4, i32 1,
; CHECK: @__gputaint_store(ptr %out, i32 16, i32 1, i32 8, i32 [[HEAD]], i32 65535,
; CHECK: [[TO:%.*]] = getelementptr i8, ptr %out, i64 16
; CHECK: @__gputaint_store(ptr [[TO]], i32 4, i32 1, i32 8, i32 [[TAIL]], i32 15,
; If some bytes are withheld, the runtime moves the others.
; CHECK: @__gputaint_deliver(ptr %out, ptr %in, i32 0, i32 20,
; CHECK-NEXT: br label
; CHECK: @llvm.memmove
define ptx_kernel void @short_move(ptr %in, ptr %out) {
  call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %in, i64 20, i1 false)
  ret void
}

; CHECK-LABEL: @short_fill(
; CHECK-NEXT: @__gputaint_store(ptr %out, i32 12, i32 4, i32 {{[0-9]+}}, i32 0, i32 4095,
; CHECK-NEXT: @llvm.memset
define ptx_kernel void @short_fill(ptr %out) {
  call void @llvm.memset.p0.i64(ptr align 4 %out, i8 0, i64 12, i1 false)
  ret void
}

; The program's own copy is left out if the runtime has done it.
; CHECK-LABEL: @long_copy(
; CHECK: [[DONE:%.*]] = call i32 @__gputaint_copy(ptr %out, ptr null, ptr %in, ptr null, i32 0, i64 65, i32 3,
; CHECK: [[SKIP:%.*]] = icmp ne i32 [[DONE]], 0
; CHECK: br i1 [[SKIP]], label %{{[0-9]+}}, label %[[OWN:[0-9]+]]
; CHECK: {{^}}[[OWN]]:
; CHECK-NEXT: @llvm.memcpy
define ptx_kernel void @long_copy(ptr %in, ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 65, i1 false)
  ret void
}

; CHECK-LABEL: @secret_length(
; CHECK: [[SIZE:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: @__gputaint_copy(ptr %out, ptr null, ptr null, ptr null, i32 7, i64 %size, i32 1, i32 [[SIZE]],
define ptx_kernel void @secret_length(ptr %in, ptr %out) {
  %size = load i64, ptr %in
  call void @llvm.memset.p0.i64(ptr %out, i8 7, i64 %size, i1 false)
  ret void
}

@tile = internal addrspace(3) global [256 x i8] undef

; The runtime is given an abi::Area in which to find the array's shadow.
; CHECK-LABEL: @through_tile(
; CHECK: store ptr addrspacecast (ptr addrspace(3) @through_tile.shadow to ptr)
; CHECK: @__gputaint_copy({{.*}}@tile to ptr), ptr [[AREA:%[a-z0-9]+]], ptr %in, ptr null, i32 0, i64 %size, i32 3,
; CHECK: @__gputaint_copy(ptr %out, ptr null, {{.*}}@tile to ptr), ptr [[AREA]], i32 0, i64 %size, i32 3,
define ptx_kernel void @through_tile(ptr %in, ptr %out, i64 %size) {
  call void @llvm.memcpy.p3.p0.i64(ptr addrspace(3) @tile, ptr %in, i64 %size, i1 false)
  call void @llvm.memcpy.p0.p3.i64(ptr %out, ptr addrspace(3) @tile, i64 %size, i1 false)
  ret void
}
