; A select has the taint of its condition, and of the operand that it chooses.
;
; RUN: %instrument | FileCheck %s

; The condition is frozen, since the program may never use a choice by poison.
; CHECK-LABEL: @public_condition(
; CHECK: [[A:%.*]] = call i32 @__gputaint_load(ptr %p,
; CHECK: [[B:%.*]] = call i32 @__gputaint_load(ptr %q,
; CHECK: [[WHICH:%.*]] = freeze i1 %which
; CHECK: %chosen = select i1 [[WHICH]], i32 [[A]], i32 [[B]]
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 %chosen, i32 15,
define ptx_kernel void @public_condition(ptr %p, ptr %q, ptr %out, i1 %which) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %x = select i1 %which, i32 %a, i32 %b
  store i32 %x, ptr %out
  ret void
}

; CHECK-LABEL: @secret_condition(
; CHECK: [[A:%.*]] = call i32 @__gputaint_load(ptr %p,
; CHECK: [[ANY:%.*]] = icmp ne i32 [[A]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @secret_condition(ptr %p, ptr %out) {
  %a = load i32, ptr %p
  %zero = icmp eq i32 %a, 0
  %x = select i1 %zero, i32 1, i32 2
  store i32 %x, ptr %out
  ret void
}

; The condition has the taint of both sides, so nothing is left to choose.
; CHECK-LABEL: @maximum(
; CHECK: [[A:%.*]] = call i32 @__gputaint_load(ptr %p,
; CHECK: [[B:%.*]] = call i32 @__gputaint_load(ptr %q,
; CHECK-NOT: %chosen
; CHECK: [[BOTH:%.*]] = or i32 [[A]], [[B]]
; CHECK-NEXT: icmp ne i32 [[BOTH]], 0
define ptx_kernel void @maximum(ptr %p, ptr %q, ptr %out) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %more = icmp sgt i32 %a, %b
  %x = select i1 %more, i32 %a, i32 %b
  store i32 %x, ptr %out
  ret void
}

; CHECK-LABEL: @condition_for_each_lane(
; CHECK: [[A:%.*]] = call i32 @__gputaint_load(ptr %p,
; CHECK: [[LANE:%.*]] = extractelement <2 x i1> %which, i64 0
; CHECK: [[WHICH:%.*]] = freeze i1 [[LANE]]
; CHECK: [[FIRST:%.*]] = and i32 [[A]], 15
; CHECK: select i1 [[WHICH]], i32 [[FIRST]], i32 0
; CHECK: [[LANE:%.*]] = extractelement <2 x i1> %which, i64 1
; CHECK: [[WHICH:%.*]] = freeze i1 [[LANE]]
; CHECK: [[HIGH:%.*]] = and i32 [[A]], 240
; CHECK: [[SECOND:%.*]] = lshr i32 [[HIGH]], 4
; CHECK: select i1 [[WHICH]], i32 [[SECOND]], i32 0
define ptx_kernel void @condition_for_each_lane(ptr %p, ptr %out, <2 x i1> %which) {
  %a = load <2 x i32>, ptr %p
  %x = select <2 x i1> %which, <2 x i32> %a, <2 x i32> zeroinitializer
  store <2 x i32> %x, ptr %out
  ret void
}
