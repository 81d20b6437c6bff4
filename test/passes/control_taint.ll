; A secret condition taints what is stored or chosen under it, until the paths
; rejoin.
;
; RUN: %instrument | FileCheck %s
; RUN: %instrument -gputaint-control=off | FileCheck %s --check-prefix=OFF
; RUN: %instrument -gputaint-check=branch | FileCheck %s --check-prefix=BRANCH

; OFF-NOT: call {{.*}} @__gputaint_{{load|store_value}}

; CHECK-LABEL: @store_under_condition(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: then:
; CHECK: [[ANY:%.*]] = icmp ne i32 [[X]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %inside, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
; CHECK: joined:
; CHECK-NEXT: @__gputaint_store(ptr %after, i32 4, i32 4, i32 {{[0-9]+}}, i32 0, i32 15,
; BRANCH-LABEL: @store_under_condition(
; BRANCH: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; BRANCH: @__gputaint_check({{.*}}, i32 [[X]])
; BRANCH-NEXT: br i1 %zero
define ptx_kernel void @store_under_condition(ptr %in, ptr %inside, ptr %after) {
  %x = load i32, ptr %in
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %joined
then:
  store i32 1, ptr %inside
  br label %joined
joined:
  store i32 2, ptr %after
  ret void
}

; CHECK-LABEL: @chosen_constant(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: joined:
; CHECK: [[ANY:%.*]] = icmp ne i32 [[X]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @chosen_constant(ptr %in, ptr %out) {
entry:
  %x = load i32, ptr %in
  switch i32 %x, label %joined [ i32 7, label %seven ]
seven:
  br label %joined
joined:
  %y = phi i32 [ 1, %entry ], [ 2, %seven ]
  store i32 %y, ptr %out
  ret void
}

; An inner region ends, and the outer one goes on.
; CHECK-LABEL: @nested(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[Y:%.*]] = call i32 @__gputaint_load(ptr %other,
; CHECK: inner:
; CHECK: [[BOTH:%.*]] = or i32 [[X]], [[Y]]
; CHECK-NEXT: icmp ne i32 [[BOTH]], 0
; CHECK: rest:
; CHECK-NOT: [[Y]]{{[^0-9]}}
; CHECK: icmp ne i32 [[X]], 0
define ptx_kernel void @nested(ptr %in, ptr %other, ptr %out) {
  %x = load i32, ptr %in
  %first = icmp eq i32 %x, 0
  br i1 %first, label %outer, label %done
outer:
  %y = load i32, ptr %other
  %second = icmp eq i32 %y, 0
  br i1 %second, label %inner, label %rest
inner:
  store i32 1, ptr %out
  br label %rest
rest:
  store i32 2, ptr %out
  br label %done
done:
  ret void
}

; A loop carries the taint of its exit into the next round.
; CHECK-LABEL: @loop_until_zero(
; CHECK: loop:
; CHECK: %merged = phi i32 [ [[NEXT:%.*]], %{{.*}} ], [ 0, %entry ]
; CHECK: [[ANY:%.*]] = icmp ne i32 %merged, 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[NEXT]] = or i32 %merged, [[X]]
define ptx_kernel void @loop_until_zero(ptr %in, ptr %out) {
entry:
  br label %loop
loop:
  store i32 1, ptr %out
  %x = load i32, ptr %in
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @call_under_condition(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[ANY:%.*]] = icmp ne i32 [[X]], 0
; CHECK: [[BIT:%.*]] = select i1 [[ANY]], i32 1, i32 0
; CHECK: call void @callee.gputaint(ptr %out, ptr null, i32 [[BIT]])
define ptx_kernel void @call_under_condition(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %done
then:
  call void @callee(ptr %out)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define internal void @callee.gputaint(
; CHECK: [[ANY:%.*]] = icmp ne i32 %taint, 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define internal void @callee(ptr %out) {
  store i32 1, ptr %out
  ret void
}
