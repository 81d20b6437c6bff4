; A kernel keeps an untracked copy of its code, which it runs while the process
; has no secret.
;
; RUN: %steps -passes=gputaint-prepare -pass-remarks-missed=gputaint 2> %t \
; RUN:   | FileCheck %s --check-prefix=SAVED
; RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=remark < %t
; RUN: %steps -passes=gputaint-prepare,gputaint-track,gputaint-join-paths \
; RUN:   | FileCheck %s --implicit-check-not=.native
; RUN: %steps -passes=gputaint -gputaint-link=false -gputaint-native=off -o %t 2> /dev/null
; RUN: not grep __gputaint_is_idle %t
;
; A kernel of any length gets its copy.
; RUN: (echo 'define %kernel void @k(ptr %out, i32 %a0) {' \
; RUN:   && seq 4200 | awk '{ print "%a" $1 " = mul i32 %a" $1 - 1 ", %a" $1 - 1 }' \
; RUN:   && echo 'store i32 %a4200, ptr %out ret void }') \
; RUN:   | %target_opt -passes=gputaint -gputaint-mode=track -gputaint-link=false -o %t
; RUN: grep 'call .*@__gputaint_is_idle' %t && grep -c ' = mul ' %t | grep -x 8400

; SAVED: define void @plain.gputaint.native(
; SAVED: define void @together.gputaint.native(
; SAVED-NOT: .native(

; The tracked path has no need of abi::AccessFlags::MayBeIdle.
; CHECK-LABEL: @plain(
; CHECK-NEXT: [[IDLE:%.*]] = call i32 @__gputaint_is_idle(i32 0, ptr null, i64 0)
; CHECK-NEXT: [[SKIPS:%.*]] = icmp ne i32 [[IDLE]], 0
; CHECK-NEXT: br i1 [[SKIPS]], label %native, label %tracked
; CHECK: tracked:
; CHECK-NEXT: @__gputaint_load(ptr %in, i32 4, i32 4, i32 0,
; CHECK: native:
; CHECK-NEXT: [[X:%.*]] = load i32, ptr %in
; CHECK-NEXT: store i32 [[X]], ptr %out
; CHECK-NEXT: ret void
define ptx_kernel void @plain(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}

@tile = internal addrspace(3) global [8 x i32] undef

; The threads of a block that shares memory must all take one path. The two
; paths have one stack frame.
; CHECK-LABEL: @together(
; CHECK: %table = alloca [8 x i32]
; CHECK-NOT: alloca [8 x i32]
; CHECK: @__gputaint_is_idle(i32 1, {{.*}}@tile{{.*}}, i64 32)
; CHECK: native:
; CHECK-NEXT: getelementptr i32, ptr {{.*}}%table, i32 %i
; CHECK-NOT: @__gputaint_
; CHECK: ret void
define ptx_kernel void @together(i32 %i) {
  %table = alloca [8 x i32], addrspace("A")
  %from = getelementptr i32, ptr addrspace("A") %table, i32 %i
  %x = load i32, ptr addrspace("A") %from
  store i32 %x, ptr addrspace(3) @tile
  ret void
}

; REMARK: remark: {{.*}} kernel 'unoptimised' is not optimised, so it has no separate path for a process with no secret
; CHECK-LABEL: @unoptimised(
; CHECK-NEXT: @__gputaint_load(ptr %in, i32 4, i32 4, i32 8,
define ptx_kernel void @unoptimised(ptr %in, ptr %out) noinline optnone {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}
