; Checks which bytes of a result each byte of an operand taints, for
; computations, moves, overwrites and addresses.
;
; RUN: %instrument | FileCheck %s --check-prefixes=CHECK,ADDRESS
; RUN: %instrument -gputaint-address=off | FileCheck %s --check-prefixes=CHECK,NO-ADDRESS

; A value that is only moved keeps the very mask that was loaded.
; CHECK-LABEL: @move(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in, i32 8,
; CHECK: @__gputaint_store_value(ptr %out, i32 8, i32 8, i32 8, i32 [[X]], i32 255,
define ptx_kernel void @move(ptr %in, ptr %out) {
  %x = load i64, ptr %in
  %y = bitcast i64 %x to <2 x float>
  store <2 x float> %y, ptr %out
  ret void
}

; CHECK-LABEL: @shift_by_bytes(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[LOW:%.*]] = and i32 [[X]], 3
; CHECK: [[SET:%.*]] = shl i32 [[LOW]], 2
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @shift_by_bytes(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = shl i32 %x, 16
  store i32 %y, ptr %out
  ret void
}

; CHECK-LABEL: @shift_by_bits(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[ANY:%.*]] = icmp ne i32 [[X]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @shift_by_bits(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = shl i32 %x, 3
  store i32 %y, ptr %out
  ret void
}

; CHECK-LABEL: @forced_bytes(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[SET:%.*]] = and i32 [[X]], 2
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @forced_bytes(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = and i32 %x, u0x0f00
  store i32 %y, ptr %out
  ret void
}

; CHECK-LABEL: @zero_extension(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in, i32 2,
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[X]], i32 15,
define ptx_kernel void @zero_extension(ptr %in, ptr %out) {
  %x = load i16, ptr %in
  %y = zext i16 %x to i32
  store i32 %y, ptr %out
  ret void
}

; CHECK-LABEL: @byte_swap(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in, i32 2,
; CHECK: [[HIGH:%.*]] = and i32 [[X]], 2
; CHECK: [[DOWN:%.*]] = lshr i32 [[HIGH]], 1
; CHECK: [[LOW:%.*]] = and i32 [[X]], 1
; CHECK: [[UP:%.*]] = shl i32 [[LOW]], 1
; CHECK: [[SET:%.*]] = or i32 [[DOWN]], [[UP]]
; CHECK: @__gputaint_store_value(ptr %out, i32 2, i32 2, i32 8, i32 [[SET]], i32 3,
define ptx_kernel void @byte_swap(ptr %in, ptr %out) {
  %x = load i16, ptr %in
  %y = call i16 @llvm.bswap.i16(i16 %x)
  store i16 %y, ptr %out
  ret void
}

; The vectoriser makes this of a loop of exclusive ors. Only the low bytes of the lanes count here.
; CHECK-LABEL: @bitwise_reduction(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in, i32 4,
; CHECK-DAG: and i32 [[X]], 1
; CHECK-DAG: and i32 [[X]], 4
; CHECK-NOT: and i32 [[X]],
define ptx_kernel void @bitwise_reduction(ptr %in, ptr %out) {
  %x = load <2 x i16>, ptr %in
  %y = call i16 @llvm.vector.reduce.xor(<2 x i16> %x)
  %low = trunc i16 %y to i8
  store i8 %low, ptr %out
  ret void
}

; CHECK-LABEL: @separate_lanes(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[FIRST:%.*]] = and i32 [[X]], 3
; CHECK: [[ANY:%.*]] = icmp ne i32 [[FIRST]], 0
; CHECK: select i1 [[ANY]], i32 3, i32 0
; CHECK: [[SECOND:%.*]] = and i32 [[X]], 12
; CHECK: [[ANY:%.*]] = icmp ne i32 [[SECOND]], 0
; CHECK: select i1 [[ANY]], i32 12, i32 0
define ptx_kernel void @separate_lanes(ptr %in, ptr %out) {
  %x = load <2 x half>, ptr %in
  %y = fmul <2 x half> %x, %x
  store <2 x half> %y, ptr %out
  ret void
}

; CHECK-LABEL: @secret_address(
; ADDRESS: [[I:%.*]] = call i32 @__gputaint_load(ptr %in,
; ADDRESS: [[ANY:%.*]] = icmp ne i32 [[I]], 0
; ADDRESS: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; ADDRESS: @__gputaint_store_value(ptr %to, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
; NO-ADDRESS: @__gputaint_store(ptr %to, i32 4, i32 4, i32 {{[0-9]+}}, i32 0, i32 15,
define ptx_kernel void @secret_address(ptr %in, ptr %out) {
  %i = load i32, ptr %in
  %to = getelementptr i32, ptr %out, i32 %i
  store i32 1, ptr %to
  ret void
}
